"""Versions, sessions, passwords and TLS, against Mosquitto."""

import os
import shutil
import socket
import subprocess
import threading

import pytest

from rotorwatch.errors import InputError
from rotorwatch.service.config.schema import MqttConfig
from rotorwatch.service.mqtt.client import connect, connected_client
from rotorwatch_offline.simulator import Simulator
from tests.support.broker import MOSQUITTO, Listener, Mosquitto, wait_until
from tests.support.daemon import RPM, Daemon, json_frame, send, write_config

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")


@pytest.mark.parametrize(("version", "logged"), [("auto", "(p2, c0"), ("5", "(p5, c0")])
def test_frames_sent_while_the_daemon_or_the_broker_was_away_are_diagnosed(
    mosquitto, tmp_path, version, logged
):
    pump = Simulator()
    with Daemon(write_config(tmp_path, mosquitto.url, mqtt={"version": version})) as daemon:
        assert logged in mosquitto.log()
        daemon.stop()
        with Listener(mosquitto) as listener:
            send(listener, "pump", pump.frames(2, RPM))
        daemon.start()
        wait_until(lambda: daemon.status()["windows"])

        mosquitto.stop()
        daemon.wait_for_log("the connection was lost")
        mosquitto.start()
        with Listener(mosquitto) as listener:
            send(listener, "pump", pump.frames(2, RPM))
            wait_until(lambda: daemon.status("pump")["counts"]["frames"] == 24)
            assert wait_until(lambda: listener.received("pump/state"))[-1]["state"] == "learning"
        assert daemon.status()["problems"] == {}


def test_a_broker_that_speaks_only_version_5_is_found_out():
    versions = []

    def answer():
        for connack in (b"\x20\x02\x00\x01", b"\x20\x03\x00\x00\x00"):
            with server.accept()[0] as client:
                versions.append(client.recv(100)[8])
                client.sendall(connack)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        connect(MqttConfig(url=f"mqtt://127.0.0.1:{server.getsockname()[1]}")).disconnect()
    assert versions == [4, 5]


def test_a_password_from_systemd_credentials_is_used_and_never_logged(tmp_path):
    users, credentials = tmp_path / "users", tmp_path / "credentials"
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "gateway", "s3cret"], check=True)
    credentials.mkdir()
    (credentials / "password").write_text("outdated\n")
    with Mosquitto("allow_anonymous false", f"password_file {users}") as broker:
        login = {"username": "gateway", "password_file": "password"}
        environment = os.environ | {"CREDENTIALS_DIRECTORY": str(credentials)}
        daemon = Daemon(write_config(tmp_path, broker.url, mqtt=login), env=environment)
        try:
            daemon.start(until="refused the connection: Not authorized")
            (credentials / "password").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
            daemon.wait_for_log("subscribed")
        finally:
            daemon.kill()
    assert "s3cret" not in daemon.log()
    assert "outdated" not in daemon.log()


@pytest.fixture
def certificates(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    for name in ("broker", "gateway"):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
            f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
            f" -keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


def test_tls_verifies_the_broker_and_presents_a_client_certificate(certificates):
    folder = certificates
    files = {"ca_file": "broker.pem", "cert_file": "gateway.pem", "key_file": "gateway.key"}
    paths = {key: folder / name for key, name in files.items()}
    with Mosquitto(
        f"cafile {folder}/gateway.pem",
        f"certfile {folder}/broker.pem",
        f"keyfile {folder}/broker.key",
        "require_certificate true",
    ) as broker:
        url = f"mqtts://127.0.0.1:{broker.port}"
        with (
            Daemon(write_config(folder, url, mqtt=files)) as daemon,
            connected_client(MqttConfig(url=url, **paths)) as client,
        ):
            for frame in Simulator().frames(5, RPM):
                client.publish("vibration/pump", json_frame(frame)).wait_for_publish(60)
            wait_until(lambda: [s["counts"]["frames"] for s in daemon.status()["sensors"]] == [30])

        for config, cause in [
            (MqttConfig(url=url, **paths | {"ca_file": None}), "certificate verify failed"),
            (MqttConfig(url=url.replace("127.0.0.1", "localhost"), **paths), "mismatch"),
            (MqttConfig(url=url, ca_file=paths["ca_file"]), "certificate"),
            (MqttConfig(url=broker.url), "mqtts://"),
            (MqttConfig(url=url, ca_file=paths["key_file"]), "unusable CA certificate"),
        ]:
            with pytest.raises(InputError, match=cause):
                connect(config)
