import re
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.format import PayloadFormat
from rotorwatch.service.config import schema as config_module
from rotorwatch.service.config.file import state_dir_of
from rotorwatch.service.config.machines import Point, Shaft, SpeedSource
from rotorwatch.service.config.schema import Config, MqttConfig, WebConfig, load_config
from rotorwatch.service.config.sensors import SensorConfig
from rotorwatch.service.routing import Router

ROOT = Path(__file__).parents[2]
MANUAL = ["configuration.md", "sensors.md"]
EXAMPLES = sorted((ROOT / "deploy").glob("*.toml"))
BROKER = '[mqtt]\nurl = "mqtt://127.0.0.1:1883"\n'
SENSORS = '[[sensors]]\ntopic = "vibration/{sensor}"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "plant.toml").write_text(text, encoding)
        return load_config(tmp_path / "plant.toml", **options)

    return load


def problems_of(load, text, **options):
    with pytest.raises(InputError) as refusal:
        load(text, **options)
    first, *listed = str(refusal.value).split("\n  ")
    return listed or [first.partition("plant.toml: ")[2]]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_example_configs_are_valid(example):
    assert Router(load_config(example, find_models=True)).topics


@pytest.mark.parametrize("page", MANUAL)
def test_the_manuals_configs_are_valid(load, page):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    for block in blocks:
        assert Router(load(block if "[mqtt]" in block else BROKER + block)).topics


def test_the_manual_names_every_key():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in MANUAL)
    tables = Config, MqttConfig, WebConfig, SensorConfig, PayloadFormat, SpeedSource, Shaft, Point
    keys = {key for table in tables for key in table.__struct_fields__} - {"payload"}
    assert {key for key in keys if not re.search(rf"[`\[\n]{key}\b", manual)} == set()


def test_paths_are_relative_to_the_config(load, tmp_path):
    config = load(f'state_dir = "state"\n{BROKER}{SENSORS}model = "pump.rwm"', "utf-8-sig")
    assert config.state_dir == state_dir_of(tmp_path / "plant.toml") == tmp_path / "state"
    assert config.sensors[0].model == tmp_path / "pump.rwm"


def test_a_password_is_found_among_systemd_credentials(load, tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "mqtt").touch()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "run"))
    config = load(f'{BROKER}username = "a"\npassword_file = "mqtt"\n{SENSORS}')
    assert config.mqtt.password_file == tmp_path / "run" / "mqtt"


def test_a_url_gives_host_port_and_tls(load):
    mqtt = load(f'[mqtt]\nurl = "mqtts://[::1]"\nversion = 5\n{SENSORS}').mqtt
    assert (mqtt.host, mqtt.port, mqtt.tls, mqtt.version) == ("::1", 8883, True, "5")


def test_all_problems_are_reported_together_with_their_places(load, tmp_path):
    text = """
        [mqtt]
        url = "mqtt://me:secret@127.0.0.1"
        [web]
        host = "0.0.0.0"
        [[sensors]]
        topic = "a/{sensor}"
        format = "binary"
        sample_rte = 12000
        rpm = "fast"
        model = "gone.rwm"
        [[sensors]]
        format = "xml"
        report_seconds = -1
        [machines.fan]
        shafts.motor.vanes = 2.5
    """
    assert problems_of(load, text, find_models=True) == [
        "mqtt.url: a URL is no place for credentials: use username and password_file",
        "web: serving beyond loopback needs a password_file",
        'sensors #1: binary frames need a dtype, such as "<f4" or "<i2"',
        "sensors #1: binary frames need a sample_rate",
        "sensors #1, sample_rte: unknown key; did you mean sample_rate?",
        "sensors #1, rpm: expected a number, not 'fast'",
        f"sensors #1, model: there is no file {tmp_path / 'gone.rwm'}",
        "sensors #2, format: 'xml' is not one of json, binary, ncd",
        "sensors #2, report_seconds: expected a number >= 0.0, not -1",
        "sensors #2, topic: missing",
        "machines.fan.shafts.motor.vanes: expected a whole number, not 2.5",
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("rpm = 1,5", "not valid TOML.*line 5"),
        ("rpm = nan", "rpm: nan is not a usable number"),
        ("rpm = true", "rpm: expected a number"),
        ("sample_rate = 12.8", "sample rate is 12.8 Hz, outside"),
        ("bearing = 9999", "'9999' is not in the catalogue"),
        ("bearing = 6205\nbpfo = 3.5", "either bearing or bpfo"),
        ('dtype = "O"', "not a type of number"),
        ('model = "models\\new.rwm"', "control character"),
        ('state_dir = "x"', "sensors #1, state_dir: it belongs at the top"),
        ('name = "one"', "exactly the placeholders"),
        ('machine = "pmp"\n[machines.pump]', "did you mean pump"),
        ("limits = {velocity_warning_mm_s = 9, velocity_alarm_mm_s = 7}", "above its alarm"),
        ('speed.topic = "drive/{id}"', "a placeholder that topic lacks"),
        ('speed.topic = "vibration/{sensor}"', "would be taken for speeds"),
        (SENSORS, "sensors #1 has the same topic"),
        ('[[sensors]]\ntopic = "{site}/x"', "fit sensors #1 just as well"),
        ('[[sensors]]\ntopic = "a/#"', "would mix several sensors"),
        ('[[sensors]]\ntopic = "a/+"', "nothing tells its sensors apart"),
        ('[[sensors]]\ntopic = "{a}/{b}/{c}"', "what rotorwatch publishes"),
        ('[[sensors]]\ntopic = "a/v"\n[[sensors]]\ntopic = "b/v"', "also named 'v'"),
        ('[machines."a/b"]', "cannot be a name"),
        ('[machines.a]\ntype = "fan"', "unknown machine type"),
        ('[machines.a]\nshafts.b.driven_by = "b"', "a shaft that comes before it"),
        ("[machines.a]\nshafts.b.bearings.de = {elements = 8}", "give either bpfo"),
        ('[machines.a]\npoints.p.bearings = ["de"]', "'de' is not among"),
        (
            '[machine_types.t]\nrpm = 0\n[machines]\na.type = "t"\nb.type = "t"',
            "machine_types.t.rpm: expected a number > 0",
        ),
    ],
)
def test_one_mistake_gives_one_problem(load, text, problem):
    with pytest.raises(InputError, match=rf"plant\.toml: .*{problem}"):
        load(BROKER + SENSORS + text)


def test_a_point_on_a_device_that_no_entry_hears_is_a_problem(load):
    text = f'{BROKER}[[sensors]]\ntopic = "v/a1"\n[machines.fan]\npoints.de.device = "a2"'
    assert problems_of(load, text) == ["machines.fan.points.de: no sensors entry has a device 'a2'"]


def test_a_password_in_the_config_is_never_repeated(load):
    [problem] = problems_of(load, f'{BROKER}password = "secret"\n{SENSORS}')
    assert problem == "mqtt.password: unknown key; did you mean password_file?"


def places_in(table):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        yield table, key
        if isinstance(value, dict | list):
            yield from places_in(value)


TOML_VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text("a/{}+.\0~", max_size=4) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


@settings(max_examples=400)
@given(st.sampled_from(EXAMPLES), st.data())
def test_any_value_anywhere_gives_a_working_config_or_an_input_error(example, data):
    tables = tomllib.loads(example.read_text())
    places = list(places_in(tables))
    table, key = places[data.draw(st.integers(0, len(places) - 1))]
    table[key] = data.draw(TOML_VALUES)
    with pytest.MonkeyPatch.context() as patch, suppress(InputError):
        patch.setattr(config_module, "read_tables", lambda _: tables)
        router = Router(load_config(example))
        assert all(router.sensors_on(topic) for topic in router.known_topics())
