"""A model's labels for a whole recording, summed up in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.model.diagnosis import Classified
from rotorwatch.model.labels import faults_in
from rotorwatch.report.diagnosis.survey import Obstacle, Survey
from rotorwatch.report.wording import spoken
from rotorwatch.signals.window import WINDOW_SAMPLES

_EXAMPLES_PER_LABEL = 512
_NOTABLE_SHARE = 0.15


class Tally:
    """Windows in a stretch with an obstacle are labelled with its state, and count for nothing.

    Attributes:
        labels: Of every window so far.
        examples: The features of the first few windows with each of the model's labels.
        obstacles: How many windows each has kept from the model.
    """

    def __init__(self, classes: Sequence[str], survey: Survey) -> None:
        self.labels: list[str] = []
        self.examples: dict[str, list[Floats]] = defaultdict(list)
        self.obstacles: Counter[Obstacle] = Counter()
        self._classes = classes
        self._survey = survey
        # Summed probabilities, by the start of their stretch.
        self._sums: dict[float, Floats] = defaultdict(lambda: np.zeros(len(classes)))

    def add(self, batch: Classified) -> None:
        half = WINDOW_SAMPLES / 2 / batch.windows[0].context.sample_rate
        best = batch.probabilities.argmax(axis=1).tolist()
        for row, window in enumerate(batch.windows):
            stretch = self._survey.stretch_at(window.time + half)
            if stretch and stretch.obstacle:
                self.obstacles[stretch.obstacle] += 1
                self.labels.append(stretch.obstacle.state)
            elif stretch:
                self._sums[stretch.start] += batch.probabilities[row]
                self.labels.append(label := self._classes[best[row]])
                if len(self.examples[label]) < _EXAMPLES_PER_LABEL:
                    self.examples[label].append(batch.features[row].copy())

    def probabilities(self) -> dict[str, float]:
        """The mean over all usable windows; empty if there was none."""
        if not self._sums:
            return {}
        total = np.sum(list(self._sums.values()), axis=0)
        return dict(zip(self._classes, (total / total.sum()).round(4).tolist(), strict=True))

    def typical_time(self, label: str) -> float:
        """When the first stretch starts that shows `label` as clearly as the recording does."""
        column, overall = self._classes.index(label), self.probabilities()[label]
        return next(
            start
            for start, sums in self._sums.items()
            if sums[column] / sums.sum() > overall - 1e-3
        )

    def other_faults(self, label: str) -> dict[str, float]:
        """The faults besides `label` that a notable share of the windows show."""
        faults = sorted(filter(faults_in, self.examples.keys() - {label}))
        shares = {fault: self.labels.count(fault) / len(self.labels) for fault in faults}
        return {fault: share for fault, share in shares.items() if share >= _NOTABLE_SHARE}

    def exceptions(self, label: str) -> Iterator[str]:
        """A phrase for each part of the recording that `label` does not cover."""
        for fault, share in self.other_faults(label).items():
            yield f"{share:.0%} of the windows show {spoken(fault)}"
        for obstacle, _ in self.obstacles.most_common(1):
            yield f"{self.obstacles.total()} windows were left out: {obstacle.reason}"
