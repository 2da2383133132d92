"""Connecting to a broker, for the daemon and for commands alike."""

import select
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from rotorwatch.errors import InputError
from rotorwatch.service.config.schema import MqttConfig

_KEEPALIVE_SECONDS = 30
_ANSWER_SECONDS = 10
_SESSION_SECONDS = 86400
# The lowest limit among common brokers.
_MAX_IN_FLIGHT = 10

_V3, _V5 = MQTTProtocolVersion.MQTTv311, MQTTProtocolVersion.MQTTv5
# 3.1.1 comes first: nearly every broker speaks it, and paho reads it at half the cost.
_PROTOCOLS = {"auto": (_V3, _V5), "3.1.1": (_V3,), "5": (_V5,)}


class Session(NamedTuple):
    """A session that the broker keeps, and the retained will that it publishes on a drop."""

    client_id: str
    will_topic: str
    will: bytes


def read_password(path: Path) -> str:
    try:
        password = path.read_text("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise InputError(f"{path}: cannot read the password: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: save the password as UTF-8") from None
    if not password or not password.isprintable():
        raise InputError(f"{path}: expected a password on one line")
    return password


def check_credentials(config: MqttConfig) -> None:
    """Raise `InputError` if a password or certificate file is unusable."""
    _new_client(config, _V3, None)


def connect(config: MqttConfig, session: Session | None = None) -> Client:
    """A client that the broker has accepted. Blocks, and raises `InputError` with the cause."""
    for protocol in _PROTOCOLS[config.version]:
        client = _new_client(config, protocol, session)
        try:
            answer = _greet(client, config, keep_session=session is not None)
        except (OSError, UnicodeError) as error:
            raise InputError(f"{config.url}: cannot connect: {error}") from None
        if answer is not None and not answer.is_failure:
            return client
        client.disconnect()
        if answer is not None and answer != "Unsupported protocol version":
            raise InputError(f"{config.url}: the broker refused the connection: {answer}")
    raise InputError(
        f"{config.url}: no answer in MQTT; check the port, the version,"
        " and whether the broker wants mqtts:// or a client certificate"
    )


@contextmanager
def connected_client(config: MqttConfig) -> Iterator[Client]:
    """A connection with its own network thread and no lasting session, for commands."""
    client = connect(config)
    client.loop_start()
    try:
        yield client
    finally:
        client.disconnect()
        client.loop_stop()


def _new_client(
    config: MqttConfig, protocol: MQTTProtocolVersion, session: Session | None
) -> Client:
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id=session.client_id if session else "",
        clean_session=None if protocol == _V5 else session is None,
        protocol=protocol,
        reconnect_on_failure=False,
    )
    client.max_inflight_messages = _MAX_IN_FLIGHT
    if session:
        client.will_set(session.will_topic, session.will, qos=1, retain=True)
    if config.username:
        password = read_password(config.password_file) if config.password_file else None
        client.username_pw_set(config.username, password)
    if config.tls:
        client.tls_set_context(_tls_context(config))
    return client


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise InputError(f"{config.ca_file}: unusable CA certificate: {error.strerror}") from None
    if config.cert_file:
        try:
            # Without a password, OpenSSL would wait for one to be typed.
            context.load_cert_chain(config.cert_file, config.key_file, password="")
        except OSError as error:
            raise InputError(
                f"{config.cert_file}: unusable certificate or key (both must be PEM, and the key"
                f" unencrypted): {error.strerror}"
            ) from None
    return context


def _greet(client: Client, config: MqttConfig, keep_session: bool) -> ReasonCode | None:
    """The broker's answer, or None if it hung up or said nothing."""
    answers: list[ReasonCode] = []
    client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
    if client.protocol == _V5 and keep_session:
        lasting = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        lasting.SessionExpiryInterval = _SESSION_SECONDS
        client.connect(
            config.host, config.port, _KEEPALIVE_SECONDS, clean_start=False, properties=lasting
        )
    else:
        client.connect(config.host, config.port, _KEEPALIVE_SECONDS)
    deadline = time.monotonic() + _ANSWER_SECONDS
    while not answers and (socket := client.socket()) and time.monotonic() < deadline:
        select.select([socket], [], [], 0.1)
        client.loop_read()
    return answers[0] if answers else None
