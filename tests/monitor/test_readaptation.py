from types import SimpleNamespace

import numpy as np
import pytest

from rotorwatch.arrays import pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.model.inference import load_model
from rotorwatch.monitor import gates
from rotorwatch.monitor.buffer import ANCHORS, FeatureBuffer
from rotorwatch.monitor.readaptation import AdaptationRequest, Readaptation, Verdict

MODEL = load_model()
HEALTHY = MODEL.classes.index("healthy")
HOUR = 3600


def rows(outer_race=0.0, count=8, seed=0):
    """Order evidence: a little noise, and an outer-race line that leads by its whole strength."""
    noise = np.abs(np.random.default_rng(seed).normal(0, 0.03, (count, 6)))
    return (noise + outer_race * np.array([1, 0, 0, 1, 0, 0])).astype(np.float32)


def observe(readaptation, features, time, healthy):
    readaptation.observe(features, MODEL.probabilities(features), time, healthy)


def request_after(*faults):
    readaptation = Readaptation(MODEL, HOUR)
    for seed in range(8):
        observe(readaptation, rows(seed=seed), 0, healthy=True)
        for strength in faults:
            observe(readaptation, rows(strength, seed=seed), 0, healthy=False)
    return readaptation, readaptation.request(HOUR)


def labels(features, overlay):
    return {MODEL.classes[row.argmax()] for row in MODEL.probabilities(features, overlay)}


def test_months_of_health_leave_room_for_a_fault_and_stay_spread():
    buffer = FeatureBuffer()
    for number in range(20_000):
        buffer.offer(ANCHORS, np.full(6, number, np.float32))
    for _ in range(100):
        buffer.offer(2, np.zeros(6, np.float32))
    anchors, others = (buffer.rows(6, anchors=which) for which in (True, False))
    assert (len(anchors), len(others)) == (412, 100)
    assert np.quantile(anchors, [0.25, 0.75]) == pytest.approx([5000, 15_000], abs=1500)


def test_a_round_is_due_once_a_period_and_only_with_new_rows():
    readaptation, request = request_after()
    assert (len(request.anchors), len(request.others)) == (64, 0)
    assert readaptation.request(5 * HOUR) is None
    observe(readaptation, rows(), HOUR + 1, healthy=True)
    assert readaptation.request(HOUR + 2) is None
    assert readaptation.request(2 * HOUR).time == 2 * HOUR


def test_a_healthy_machine_that_the_model_knows_changes_nothing():
    readaptation, request = request_after()
    entry = readaptation.adopt(gates.review(MODEL.bundle, request))
    assert (entry.outcome, readaptation.overlay) == ("refused", None)
    assert "nothing to gain" in entry.reason


def test_an_accepted_round_survives_a_restart_until_it_is_rolled_back():
    readaptation, request = request_after(1.5)
    verdict = gates.review(MODEL.bundle, unpack(pack(request), AdaptationRequest))
    readaptation.adopt(unpack(pack(verdict), Verdict))
    restarted = Readaptation(MODEL, HOUR, readaptation.save())
    np.testing.assert_equal(restarted.overlay, verdict.overlay)
    assert labels(rows(1.5), restarted.overlay) == {"outer_race"}
    assert labels(rows(), restarted.overlay) == {"healthy"}

    restarted.rollback(2 * HOUR)
    assert restarted.adopt(verdict) is None
    assert restarted.overlay is None
    assert [entry.outcome for entry in restarted.history] == ["accepted", "rolled_back"]
    with pytest.raises(InputError, match="none to roll back"):
        restarted.rollback(2 * HOUR)


# The weakest line that the model always names.
FAINT = next(x for x in np.arange(0, 2, 0.02) if labels(rows(x, 500), None) == {"outer_race"})


def biased(label, amount):
    bias = MODEL.bundle.tensors["bias"].copy()
    bias[MODEL.classes.index(label)] += amount
    return MODEL.bundle.tensors | {"bias": bias}


@pytest.mark.parametrize(
    ("candidate", "fault", "objection"),
    [
        (biased("ball", -50), 1.5, "known examples of ball"),
        (biased("healthy", float("nan")), 1.5, "known examples of"),
        (biased("healthy", 1.2), FAINT, "suspect windows healthy"),
        (biased("healthy", 1.8), 2.0, "absorb a drift"),
    ],
)
def test_gates_refuse_a_harmful_candidate(monkeypatch, candidate, fault, objection):
    monkeypatch.setattr(gates, "fit", lambda *_: SimpleNamespace(tensors=candidate))
    verdict = gates.review(MODEL.bundle, request_after(fault)[1])
    assert verdict.overlay is None
    assert objection in verdict.reason


def test_a_fault_that_grows_over_many_rounds_is_not_learned_away():
    readaptation, _ = request_after()
    for hour in range(2, 22):
        strength = hour / 20
        observe(readaptation, rows(strength, seed=hour), hour * HOUR, healthy=strength < 0.5)
        readaptation.adopt(gates.review(MODEL.bundle, readaptation.request(hour * HOUR)))
    assert labels(rows(FAINT + 0.1), readaptation.overlay) == {"outer_race"}
