"""Fits a sensor's next overlay, and lets it go live only if it is safe.

Candidates are judged against the model as trained, read against the sensor's first healthy rows.
That reference never moves, so small concessions cannot add up over many rounds.
"""

from dataclasses import dataclass

import numpy as np

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.settings import NoAdaptation
from rotorwatch.arrays import Bools, Floats, Ints, Tensors
from rotorwatch.model.baseline import baseline_overlay
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch.monitor.readaptation import AdaptationRequest, Verdict

_MAX_RECALL_LOSS = 0.05
_MAX_FALSE_ALARMS = 0.01
_MAX_HIDDEN_SHARE = 0.05
# How much later a growing fault may be seen, as a share of the way to the full fault.
_MAX_DELAY = 0.1
_GROWTH = np.linspace(0, 1, 21, dtype=np.float32)
_PATHS = 32


def review(bundle: Bundle, request: AdaptationRequest) -> Verdict:
    """Run one round. It can take seconds, so the daemon leaves it to a worker."""
    overlay, reason = _decide(bundle, request)
    return Verdict(request.model_version, request.generation, request.time, overlay, reason)


def _decide(bundle: Bundle, request: AdaptationRequest) -> tuple[Tensors | None, str]:
    card, exemplars = bundle.card, bundle.exemplars
    if isinstance(card.settings, NoAdaptation) or HEALTHY not in card.classes:
        return None, "The model has no adaptation method, or no healthy class to hold on to."
    if request.origin is None or not len(request.anchors):
        return None, "The machine has not yet been seen healthy."
    gates = _Gates(
        bundle,
        request,
        healthy=card.classes.index(HEALTHY),
        reference=bundle.tensors | baseline_overlay(bundle, request.origin[None]),
        incumbent=bundle.tensors | (request.incumbent or {}),
    )
    if not len(request.others) and not gates.faulty(gates.incumbent, request.anchors).any():
        return None, "There is nothing to gain: the machine is healthy and the model agrees."
    problem = Problem(
        exemplars.features,
        exemplars.labels,
        exemplars.domains,
        request.others,
        len(card.classes),
        gates.healthy,
        request.anchors,
    )
    candidate = fit(problem, card.settings).tensors
    for gate in (gates.forgets, gates.raises_false_alarms, gates.hides, gates.absorbs_drift):
        if objection := gate(candidate):
            return None, objection
    return candidate, (
        f"Fitted to {len(request.anchors)} healthy and {len(request.others)} other windows; it"
        " still recognises every known fault, as early as before."
    )


@dataclass(frozen=True)
class _Gates:
    """Each gate returns its objection to a candidate, if it has one."""

    bundle: Bundle
    request: AdaptationRequest
    healthy: int
    reference: Tensors
    incumbent: Tensors

    def faulty(self, tensors: Tensors, rows: Floats) -> Bools:
        faulty: Bools = _labels(tensors, rows) != self.healthy
        return faulty

    def forgets(self, candidate: Tensors) -> str | None:
        """The sources' classes must still be recognised, once shifted to this machine's condition.

        As recorded they must still be told from healthy, since the machine may return to them.
        """
        exemplars = self.bundle.exemplars
        names = np.array([without_detail(label) for label in self.bundle.card.classes])
        truth = names[exemplars.labels]

        def recognised(tensors: Tensors) -> Bools:
            named = names[_labels(tensors, exemplars.moved_to(tensors))] == truth
            right: Bools = named & (self.faulty(tensors, exemplars.features) == (truth != HEALTHY))
            return right

        before, after = recognised(self.bundle.tensors), recognised(candidate)
        for name in np.unique(truth):
            recall = after[truth == name].mean()
            if not recall >= before[truth == name].mean() - _MAX_RECALL_LOSS:
                return f"It would recognise only {recall:.0%} of the known examples of {name}."
        return None

    def raises_false_alarms(self, candidate: Tensors) -> str | None:
        anchors = self.request.anchors
        share = self.faulty(candidate, anchors).mean()
        if share > max(_MAX_FALSE_ALARMS, self.faulty(self.incumbent, anchors).mean()):
            return f"It would call {share:.0%} of the machine's healthy windows faulty."
        return None

    def hides(self, candidate: Tensors) -> str | None:
        """What both the monitor and the reference find wrong must not become healthy."""
        others = self.request.others
        suspect = others[self.faulty(self.reference, others)]
        hidden = np.count_nonzero(~self.faulty(candidate, suspect))
        if hidden > _MAX_HIDDEN_SHARE * len(suspect):
            return f"It would call {hidden} of {len(suspect)} suspect windows healthy."
        return None

    def absorbs_drift(self, candidate: Tensors) -> str | None:
        """Grow each known fault out of the healthy windows, and see how soon it is caught.

        It grows toward this machine's own windows of that fault if there are any, and otherwise
        as it does in the sources.
        """
        exemplars, others = self.bundle.exemplars, self.request.others
        found = _labels(candidate, others)
        healthy_centre = exemplars.features[exemplars.labels == self.healthy].mean(axis=0)
        starts = _spread(self.request.anchors)
        for label, name in enumerate(self.bundle.card.classes):
            if label == self.healthy:
                continue
            if label in found:
                ways = _spread(others[found == label]) - starts
            else:
                ways = _spread(exemplars.features[exemplars.labels == label]) - healthy_centre
            probes = np.concatenate([starts + growth * ways for growth in _GROWTH])
            delay = (
                self.faulty(self.reference, probes).mean() - self.faulty(candidate, probes).mean()
            )
            if delay > _MAX_DELAY:
                return f"It would absorb a drift toward {name}, and see that fault later."
        return None


def _labels(tensors: Tensors, rows: Floats) -> Ints:
    labels: Ints = probabilities(tensors, rows).argmax(axis=1)
    return labels


def _spread(rows: Floats) -> Floats:
    return rows.take(np.linspace(0, len(rows) - 1, _PATHS).astype(int), axis=0)
