import json

import pytest

from rotorwatch.errors import InputError
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.routing import Router
from rotorwatch.signals.kinematics import single_shaft

NOW = 1767225600.0
SENSORS = '[[sensors]]\ntopic = "vibration/{sensor}"\nsample_rate = 1000\n'
GEARBOXES = """
[machine_types.gearbox]
iso_class = "medium_rigid"
speed = { topic = "plc/speeds", field = "{machine}.hz", scale = 30 }
shafts.input.bearings = { de = 6205, nde = "SKF 6205-2Z" }
shafts.output = { driven_by = "input", teeth = [20, 80], vanes = 6, bearings.de = { bpfo = 4 } }
points.input = { channels = [0, 1], axes = ["radial", "axial"], bearings = ["input"] }
points.output = { channels = [2] }

[machines]
g1 = { type = "gearbox" }
g2 = { type = "gearbox", learning_seconds = 5, points.output.device = "spare" }
"""


@pytest.fixture
def router_for(tmp_path):
    def router_for(text):
        (tmp_path / "a.toml").write_text(f'mqtt.url = "mqtt://127.0.0.1"\n{text}')
        return Router(load_config(tmp_path / "a.toml"))

    return router_for


def frame(samples=(1, 2), **fields):
    return json.dumps({"samples": samples} | fields).encode()


def names(router, topic):
    return [name for name, _ in router.route(topic, frame(), NOW)]


def test_the_short_form_covers_many_sensors(router_for, tmp_path):
    router = router_for(
        SENSORS
        + 'model = "p.rwm"\nrpm = 1797\nbearing = 6205\nlearning_seconds = 0\nreport_seconds = 0'
    )
    [sensor] = router.sensors_on("vibration/<b>pump 7")
    assert router.topics == ["vibration/+"]
    assert (sensor.name, sensor.model) == ("<b>pump 7", tmp_path / "p.rwm")
    assert sensor.settings == MonitorSettings(
        kinematics=single_shaft("6205"), learning_seconds=0, report_seconds=0
    )
    speeds = [router.route("vibration/a", frame(**own), NOW)[0][1].rpm for own in ({}, {"rpm": 0})]
    assert speeds == [1797, 0]
    assert names(router, "other/a") == []


def test_the_most_specific_entry_decides_and_is_subscribed_to_once(router_for):
    router = router_for(SENSORS + '[[sensors]]\ntopic = "vibration/fan"\nsample_rate = 500')
    rates = [router.route(f"vibration/{n}", frame(), NOW)[0][1].sample_rate for n in ("fan", "a")]
    assert rates == [500, 1000]
    assert (router.topics, router.known_topics()) == (["vibration/+"], ["vibration/fan"])


def test_placeholders_make_the_name(router_for):
    router = router_for('[[sensors]]\ntopic = "p/{site}/+/vib-{id}"\nsample_rate = 1000')
    assert names(router, "p/east/gateway/vib-7") == ["east-7"]
    assert names(router, "p/east/gateway/temp-7") == []


@pytest.mark.parametrize("name", ["", "a\nb", "x" * 201])
def test_a_topic_that_gives_no_usable_name_is_refused(router_for, name):
    with pytest.raises(InputError, match="cannot be a name"):
        names(router_for(SENSORS), f"vibration/{name}")


def test_two_devices_never_feed_one_sensor(router_for):
    router = router_for(SENSORS + SENSORS.replace("vibration", "other"))
    assert names(router, "vibration/a") == ["a"]
    with pytest.raises(InputError, match="'a' already names a sensor of vibration/"):
        names(router, "other/a")


def test_a_device_cannot_take_the_name_of_a_point(router_for):
    with pytest.raises(InputError, match="already names a measuring point"):
        names(router_for(SENSORS + GEARBOXES), "vibration/g1.input")


def test_one_frame_feeds_several_points(router_for):
    router = router_for(SENSORS + GEARBOXES)
    router.route("plc/speeds", b'{"g1": {"hz": 50}}', NOW)
    routed = router.route("vibration/g1", frame([[1], [2], [3]]), NOW)
    assert [(name, part.samples.tolist(), part.rpm) for name, part in routed] == [
        ("g1.input", [[1], [2]], 1500),
        ("g1.output", [[3]], 1500),
    ]
    assert router.known_topics() == ["vibration/g1", "vibration/g2", "vibration/spare"]
    with pytest.raises(InputError, match=r"g1\.output reads channel 2"):
        router.route("vibration/g1", frame([[1], [2]]), NOW)


def test_a_machine_gives_each_part_its_orders(router_for):
    [sensor] = router_for(SENSORS + GEARBOXES).sensors_on("vibration/spare")
    settings = sensor.settings
    assert (settings.machine, settings.point, settings.learning_seconds) == ("g2", "output", 5)
    assert [(f.part, f.kind, round(f.order, 2), f.shaft_order) for f in settings.kinematics] == [
        ("input shaft", "shaft", 1, 1),
        ("input bearing de or nde", "outer_race", 3.58, 1),
        ("input bearing de or nde", "inner_race", 5.42, 1),
        ("input bearing de or nde", "ball", 4.71, 1),
        ("input bearing de or nde", "cage", 0.4, 1),
        ("output shaft", "shaft", 0.25, 0.25),
        ("output bearing de", "outer_race", 1, 0.25),
        ("input to output mesh", "gear_mesh", 20, 1),
        ("output vanes", "vane_pass", 1.5, 0.25),
    ]


def test_a_point_hears_only_its_own_bearings(router_for):
    [sensor] = router_for(SENSORS + GEARBOXES).sensors_on("vibration/g2")
    assert sensor.settings.axes == ("radial", "axial")
    assert "output bearing de" not in {line.part for line in sensor.settings.kinematics}


def test_a_sensor_can_name_its_machine(router_for):
    router = router_for(SENSORS + 'machine = "fan"\n[machines.fan]\nrpm = 900\nshafts.s.vanes = 3')
    [sensor] = router.sensors_on("vibration/a")
    assert (sensor.name, sensor.settings.machine, sensor.rpm) == ("a", "fan", 900)
    assert router.known_topics() == []


@pytest.fixture
def drive(router_for):
    return router_for(SENSORS + 'speed = { topic = "drive/{sensor}", scale = 30 }')


def captured(router, arrival, **fields):
    return router.route("vibration/a", frame([0] * 1000, **fields), arrival)[0][1]


def test_speed_is_held_and_looked_up_at_the_time_of_capture(drive):
    assert captured(drive, NOW).rpm is None
    for seconds, payload in (0, b"50"), (600, b'"-25"'), (1200, b"0"):
        drive.route("drive/a", payload, NOW + seconds)
    drive.route("drive/b", b"10", NOW + 300)
    late = NOW + 86400
    assert [captured(drive, late, time=NOW + s).rpm for s in (-30, 500, 700, 2000)] == [
        1500,
        1500,
        750,
        0,
    ]
    assert captured(drive, NOW + 700).rpm == 750
    assert captured(drive, late, rpm=100).rpm == 100


def test_a_sensor_with_a_wrong_clock_gets_the_latest_speed(drive):
    drive.route("drive/a", b"50", NOW)
    drive.route("drive/a", b"25", NOW + 600)
    assert captured(drive, NOW + 600.01, time=12.5).rpm == 750


def test_a_burst_on_a_ramp_is_skipped_but_a_streams_frames_pass(drive):
    for seconds, hertz in (0, b"50"), (99, b"45"), (100, b"40"), (101, b"35"):
        drive.route("drive/a", hertz, NOW + seconds)
    routed = [
        drive.route("vibration/a", frame([0] * 500, time=NOW + seconds), NOW + 300)
        for seconds in (100, 100.5, 101, 200)
    ]
    assert [[part.rpm for _, part in parts] for parts in routed] == [[], [1200], [1050], [1050]]


def test_a_speed_message_may_carry_its_own_time(router_for):
    router = router_for(SENSORS + 'speed = { topic = "d", field = "rpm", time_field = "at" }')
    router.route("d", b'{"rpm": 900, "at": 100}', NOW)
    router.route("d", b'{"rpm": 600, "at": 200}', NOW)
    assert [captured(router, NOW, time=time).rpm for time in (150, 250)] == [900, 600]


def test_speeds_outlive_a_reload(drive, router_for):
    drive.route("drive/a", b"50", NOW)
    reloaded = router_for(SENSORS + 'rpm = 5\nspeed = { topic = "drive/{sensor}", scale = 30 }')
    reloaded.keep_speeds(drive)
    assert captured(reloaded, NOW + 9).rpm == 1500


@pytest.mark.parametrize("payload", [b"", b"fast", b"null", b'"nan"', b"1e9", b'{"hz": 1}', b"[1]"])
def test_a_bad_speed_is_refused_and_the_last_one_holds(drive, payload):
    drive.route("drive/a", b"50", NOW)
    with pytest.raises(InputError):
        drive.route("drive/a", payload, NOW + 1)
    assert captured(drive, NOW + 9).rpm == 1500
