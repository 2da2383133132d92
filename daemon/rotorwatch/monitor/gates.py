"""Fits a sensor's next overlay, and lets it go live only if it is safe."""

import numpy as np

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY
from rotorwatch.monitor.readaptation import AdaptationRequest, Verdict


def review(bundle: Bundle, request: AdaptationRequest) -> Verdict:
    """Run one round. Takes up to seconds, so the daemon leaves it to a worker."""
    card, exemplars = bundle.card, bundle.exemplars
    problem = Problem(
        exemplars.features,
        exemplars.labels,
        exemplars.domains,
        request.others,
        len(card.classes),
        card.classes.index(HEALTHY) if HEALTHY in card.classes else None,
        request.anchors,
    )
    candidate = fit(problem, card.settings).tensors
    recall = np.mean(probabilities(candidate, exemplars.features).argmax(1) == exemplars.labels)
    overlay = candidate if recall > 0.95 else None
    reason = f"It recognises {recall:.0%} of the known exemplars."
    return Verdict(request.model_version, request.generation, request.time, overlay, reason)
