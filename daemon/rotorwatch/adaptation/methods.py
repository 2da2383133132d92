"""The one entry point to all methods."""

from dataclasses import replace

import numpy as np

from rotorwatch.adaptation.baseline import fit_baseline
from rotorwatch.adaptation.ge_ac_msda.fit import fit_ge_ac_msda
from rotorwatch.adaptation.mjspta.fit import fit_mjspta
from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.restraint import worth_adapting
from rotorwatch.adaptation.scatter import class_mix
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, NoAdaptation, Settings
from rotorwatch.adaptation.workspace import Workspace, prepare


def fit(problem: Problem, settings: Settings) -> Fit:
    """Fit the method that `settings` belongs to. The same arguments give the same result.

    A target that lacks some classes, and that the sources alone read well, changes no tensor.
    """
    if isinstance(settings, NoAdaptation):
        baseline = fit_baseline(prepare(problem.without_target()))
        return replace(baseline, pseudo_labels=np.full(len(problem.target), -1))
    space = prepare(problem, estimate_mix=settings.estimate_mix)
    if settings.estimate_mix and space.held.any() and not space.held.all():
        unadapted = _run(prepare(problem.without_target()), settings)
        if not worth_adapting(problem, space, unadapted.tensors):
            labels = space.first_labels[: space.unlabelled]
            mix = class_mix(labels, problem.class_count)
            return replace(unadapted, class_mix=mix, pseudo_labels=labels)
    return _run(space, settings)


def _run(space: Workspace, settings: GeAcMsda | Mjspta) -> Fit:
    if isinstance(settings, GeAcMsda):
        return fit_ge_ac_msda(space, settings)
    return fit_mjspta(space, settings)
