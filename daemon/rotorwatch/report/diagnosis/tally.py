"""A model's labels for a whole recording, summed up in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.model.diagnosis import Classified
from rotorwatch.report.diagnosis.survey import Obstacle, Stretch
from rotorwatch.signals.window import WINDOW_SAMPLES

_EXAMPLES_PER_LABEL = 512


class Tally:
    """Windows in a stretch with an obstacle are labelled with its state, and count for nothing.

    Attributes:
        labels: Of every window so far.
        examples: The features of the first few windows with each of the model's labels.
        obstacles: How many windows each has kept from the model.
    """

    def __init__(self, classes: Sequence[str], survey: list[Stretch]) -> None:
        self.labels: list[str] = []
        self.examples: dict[str, list[Floats]] = defaultdict(list)
        self.obstacles: Counter[Obstacle] = Counter()
        self._classes = classes
        self._survey = survey
        self._starts = np.array([stretch.time for stretch in survey])
        self._sums = np.zeros((len(survey), len(classes)))

    def add(self, batch: Classified) -> None:
        half = WINDOW_SAMPLES / 2 / batch.windows[0].context.sample_rate
        middles = [window.time + half for window in batch.windows]
        places = np.searchsorted(self._starts, middles) - 1
        best = batch.probabilities.argmax(axis=1).tolist()
        for row, place in enumerate(places.tolist()):
            if obstacle := self._survey[place].obstacle:
                self.obstacles[obstacle] += 1
                self.labels.append(obstacle.state)
                continue
            self._sums[place] += batch.probabilities[row]
            self.labels.append(label := self._classes[best[row]])
            if len(self.examples[label]) < _EXAMPLES_PER_LABEL:
                self.examples[label].append(batch.features[row].copy())

    def probabilities(self) -> dict[str, float]:
        """The mean over all usable windows; empty if there was none."""
        if not self.examples:
            return {}
        mean = self._sums.sum(axis=0) / self._sums.sum()
        return dict(zip(self._classes, mean.round(4).tolist(), strict=True))

    def typical_time(self, label: str) -> float:
        """When the first stretch starts that shows `label` as clearly as the recording does."""
        weights = self._sums.sum(axis=1)
        column = self._sums[:, self._classes.index(label)]
        typical = (weights > 0) & (column >= 0.999 * weights * column.sum() / weights.sum())
        return float(self._starts[typical.argmax()])
