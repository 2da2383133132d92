import numpy as np
import pytest
from msgspec.structs import replace

from rotorwatch.model.diagnosis import diagnose
from rotorwatch.model.inference import load_model
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch_offline.simulator import Fault, Simulator

BEARING = single_shaft(bpfo=4.32, bpfi=6.68, bsf=2.22)


@pytest.fixture(scope="module")
def model():
    return load_model()


def labels(model, frame, overlay=None):
    batches = diagnose(model, [frame], BEARING, overlay)
    return {model.classes[row.argmax()] for batch in batches for row in batch.probabilities}


@pytest.mark.parametrize("label", ["healthy", "outer_race", "inner_race", "ball"])
@pytest.mark.parametrize(("rate", "channels", "rpm"), [(12800, 3, 2950), (51200, 1, 740)])
def test_names_simulated_faults_at_any_rate_and_channel_count(model, label, rate, channels, rpm):
    machine = Simulator(kinematics=BEARING, sample_rate=rate, channels=channels, housing=3)
    frame = machine.frame(3, rpm, [] if label == "healthy" else [Fault(label)])
    assert labels(model, frame) == {label}


def test_a_baseline_discounts_a_line_that_the_healthy_machine_has(model):
    def humming(*faults):
        frame = Simulator(kinematics=BEARING, seed=len(faults)).frame(4, 1390, faults)
        hum = (np.arange(48_000) / 12_000 * 100 % 1 < 0.12).astype(np.float32)
        return replace(frame, samples=frame.samples * (1 + hum))

    healthy = humming()
    rows = np.vstack([batch.features for batch in diagnose(model, [healthy], BEARING)])
    overlay = model.baseline_overlay(rows)
    assert labels(model, healthy) == {"outer_race"}
    assert labels(model, healthy, overlay) == {"healthy"}
    assert labels(model, humming(Fault("inner_race")), overlay) == {"inner_race"}
