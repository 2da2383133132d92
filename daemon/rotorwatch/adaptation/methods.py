"""The one entry point to all methods."""

from dataclasses import replace

import numpy as np

from rotorwatch.adaptation.baseline import fit_baseline
from rotorwatch.adaptation.ge_ac_msda.fit import fit_ge_ac_msda
from rotorwatch.adaptation.mjspta.fit import fit_mjspta
from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.restraint import worth_adapting
from rotorwatch.adaptation.scatter import class_mix
from rotorwatch.adaptation.settings import GeAcMsda, NoAdaptation, Settings
from rotorwatch.adaptation.workspace import prepare


def fit(problem: Problem, settings: Settings) -> Fit:
    """Fit the method that `settings` belongs to. The same arguments give the same result.

    Without a target, or with one that lacks some classes and that the sources alone read well,
    the result is the baseline in that method's tensors.
    """
    unlabelled = np.full(len(problem.target), -1)
    if isinstance(settings, NoAdaptation) or not len(problem.all_target_rows()):
        return replace(fit_baseline(problem, settings), pseudo_labels=unlabelled)
    space = prepare(problem, estimate_mix=settings.estimate_mix)
    if settings.estimate_mix and not space.held.all():
        baseline = fit_baseline(problem, settings)
        if not worth_adapting(problem, space, baseline.tensors):
            labels = space.first_labels[: space.unlabelled]
            mix = class_mix(labels, problem.class_count)
            return replace(baseline, class_mix=mix, pseudo_labels=labels)
    if isinstance(settings, GeAcMsda):
        return fit_ge_ac_msda(space, settings)
    return fit_mjspta(space, settings)
