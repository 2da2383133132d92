import tomllib

import pytest

from rotorwatch.cli.bearing import bearing
from rotorwatch.errors import InputError


def test_dimensions_give_lines_for_a_config(capsys):
    bearing(elements=9, element_diameter=7.94, pitch_diameter=39.04, rpm=1797)
    printed = capsys.readouterr().out
    assert tomllib.loads(printed) == {"bpfo": 3.5848, "bpfi": 5.4152, "bsf": 2.3567}
    assert "107.36 Hz, outer race" in printed


def test_a_designation_gives_its_orders_and_their_source(capsys):
    bearing("SKF", "6203-2Z")
    printed = capsys.readouterr().out
    assert tomllib.loads(printed) == {"bpfo": 3.0531, "bpfi": 4.9469, "bsf": 1.9938}
    assert "Case Western" in printed


def test_incomplete_dimensions_are_refused():
    with pytest.raises(InputError, match="all of --elements"):
        bearing(elements=9, pitch_diameter=39)
