import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.daemon import ROTORWATCH, get


@contextmanager
def demo(*options):
    """The running demo, and what it printed before the machines started."""
    command = [ROTORWATCH, "demo", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process, read_until(process, "Ctrl-C")
        finally:
            process.terminate()


def read_until(process, text):
    printed = ""
    while text not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    return printed


def test_the_demo_tells_its_story_on_busy_ports_and_ends_by_itself():
    with ExitStack() as stack:
        for port in (18830, 8571):
            with suppress(OSError):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
        process, introduction = stack.enter_context(demo("--seconds", "30"))
        story = read_until(process, "HEALTHY")

        assert "simulated" in introduction.splitlines()[0]
        assert "feed-pump" in get(re.search(r"http://\S+", introduction)[0])[1]
        if shutil.which("mosquitto_sub"):
            subscribe = shlex.split(re.search(r"mosquitto_sub.*", introduction)[0])
            heard = subprocess.check_output([*subscribe, "-C", "1"], text=True, timeout=60)
            topic, payload = heard.split(" ", 1)
            assert topic.startswith("rotorwatch/")
            assert json.loads(payload)

        story += process.stdout.read()
        assert process.wait() == 0

    states = {}
    for sensor, state in re.findall(r"\d s +(\S+) +([A-Z_]{5,}) ", story):
        states.setdefault(sensor, set()).add(state)
    assert "ALARM" in states["feed-pump"]
    assert "feed-pump outer race" in story
    assert "WARNING" in states["dust-blower"]
    assert states["cooling-fan"] == states["compressor"] == {"LEARNING", "HEALTHY"}
    assert story.endswith("The demo has ended.\n")
    assert "Traceback" not in story


def test_ctrl_c_ends_the_demo_and_leaves_nothing_behind():
    with demo() as (process, introduction):
        children = psutil.Process(process.pid).children()
        for each in [*children, process]:
            each.send_signal(signal.SIGINT)

        assert process.wait(90) == 0
        assert "Traceback" not in process.stdout.read()
    assert [child.is_running() for child in children] == [False]
    assert not Path(re.search(r"--config (.*)", introduction)[1]).parent.exists()
