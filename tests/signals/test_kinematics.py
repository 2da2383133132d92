import pytest

from rotorwatch.errors import InputError
from rotorwatch.signals.kinematics import single_shaft


def test_the_short_form_lists_every_line():
    lines = single_shaft(bpfo=3.0, bpfi=5.0, bsf=2.1, gear_mesh=[32, 16])
    assert [(line.kind, line.order) for line in lines] == [
        ("shaft", 1),
        ("outer_race", 3),
        ("inner_race", 5),
        ("ball", 4.2),
        ("cage", 0.375),
        ("gear_mesh", 32),
        ("gear_mesh", 16),
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bpfo": -1}, "bpfo must be"),
        ({"bsf": float("nan")}, "bsf must be"),
        ({"gear_mesh": [0]}, "gear_mesh must be"),
        ({"bpfo": 107.4, "bpfi": 162.2}, "not in Hz"),
        ({"bpfo": 5.4, "bpfi": 3.6}, "swapped"),
        ({"bearing": "6205", "bpfo": 3.6}, "not both"),
    ],
)
def test_refuses_orders_that_no_machine_has(given, message):
    with pytest.raises(InputError, match=message):
        single_shaft(**given)
