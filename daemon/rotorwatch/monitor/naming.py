"""Whether a fault can be named, from the model's opinion and the bearing lines."""

from typing import NamedTuple

from rotorwatch.arrays import Floats
from rotorwatch.features.orders import LineEvidence
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import faults_in, without_detail
from rotorwatch.monitor.baseline import Comparison
from rotorwatch.monitor.classifier import Opinion, is_portable
from rotorwatch.monitor.familiarity import is_familiar
from rotorwatch.monitor.findings import CERTAIN, PLAIN, SLIGHT, Finding
from rotorwatch.monitor.lines import Lines
from rotorwatch.monitor.messages import Evidence
from rotorwatch.monitor.wording import spoken
from rotorwatch.signals.kinematics import BEARING_FAULTS


class Suspect(NamedTuple):
    """The strongest visible line.

    Attributes:
        hammers: Whether it is clear, has no innocent explanation, and comes with impacts.
        excess: Over 1 if it has left this speed's baseline.
    """

    match: LineEvidence
    evidence: Evidence
    clear: bool
    hammers: bool
    excess: float

    @property
    def risen(self) -> bool:
        return self.excess > 1


def find_suspect(
    lines: Lines, comparison: Comparison | None, changed: bool, impacts: bool
) -> Suspect | None:
    """A line that has an innocent explanation counts only with impacts or another change."""
    for index, match in sorted(enumerate(lines.matches), key=lambda pair: -pair[1].strength):
        if not lines.is_visible(match):
            break
        clear, explained = lines.is_clear(match), lines.is_explained(match)
        if changed or impacts or not explained:
            # The lines are the last of a reading's indicators.
            position = index - len(lines.matches)
            rise = float(comparison.rise[position]) if comparison else None
            excess = float(comparison.excess[position]) if comparison else 0.0
            hammers = clear and impacts and not explained
            return Suspect(match, lines.evidence(match, rise), clear, hammers, excess)
    return None


def name_fault(
    model: Model, opinion: Opinion | None, suspect: Suspect | None, short: bool
) -> Finding | None:
    """An alarm for a named fault, or a warning for a risen line that cannot be named.

    Args:
        opinion: None where the signal does not suit the model.
        short: Whether the lines were averaged over bursts too short for the model to see them.
    """
    label = opinion.fault if opinion else None
    if opinion and label and _can_name_alone(model, opinion.features, label):
        return _named_by_model(label, opinion.confidence, suspect)
    if suspect is None:
        return None
    kind = suspect.match.line.kind
    agrees = label is not None and without_detail(label) == kind
    backed = agrees or suspect.hammers
    votes = suspect.clear + suspect.risen + (backed or short)
    if votes >= 2 and kind in map(without_detail, model.classes):
        return Finding(
            state="alarm",
            fault=label if agrees else kind,
            part=suspect.match.line.part,
            severity="watch",
            evidence=(suspect.evidence,),
            confirmations=CERTAIN if backed and suspect.clear and not short else PLAIN,
        )
    if suspect.risen or votes >= 2:
        return Finding(
            state="warning", severity="watch", evidence=(suspect.evidence,), confirmations=SLIGHT
        )
    return None


def _can_name_alone(model: Model, features: Floats, label: str) -> bool:
    """A model for any machine knows bearing faults only by their lines, so it needs one."""
    if is_portable(model.spec) and set(faults_in(label)) <= set(BEARING_FAULTS):
        return False
    return is_familiar(model, features, label)


def _named_by_model(label: str, confidence: float, suspect: Suspect | None) -> Finding:
    text = f"the signal is like the model's examples of {spoken(label)} ({confidence:.0%})"
    backing = suspect if suspect and suspect.match.line.kind in faults_in(label) else None
    return Finding(
        state="alarm",
        fault=label,
        part=backing.match.line.part if backing else None,
        severity="watch",
        evidence=(*([backing.evidence] if backing else []), Evidence(name="model", text=text)),
        confirmations=CERTAIN if backing and backing.clear else PLAIN,
    )
