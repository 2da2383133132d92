import socket

from paho.mqtt import publish, subscribe

from rotorwatch_offline.broker import HOST, embedded_broker, free_port


def test_the_broker_carries_a_message_and_then_gives_its_port_back():
    with embedded_broker() as port:
        publish.single("pump/state", "healthy", qos=1, retain=True, hostname=HOST, port=port)
        message = subscribe.simple("pump/#", hostname=HOST, port=port)

    assert (message.topic, message.payload) == ("pump/state", b"healthy")
    assert free_port(port) == port


def test_a_busy_port_is_passed_over():
    with socket.create_server((HOST, 0)) as busy:
        taken = busy.getsockname()[1]
        assert free_port(taken) != taken
