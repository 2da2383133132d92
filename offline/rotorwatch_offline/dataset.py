"""Feature rows, with what is known about each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from rotorwatch.arrays import Bools, Floats, Ints
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.labels import without_detail

Texts: TypeAlias = NDArray[np.str_]

UNLABELLED = ""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row for each window. Labelled rows are the sources, and the others the target.

    Attributes:
        spec: What the columns are.
        features: (n, d).
        labels: (n,), `UNLABELLED` for target rows.
        domains: (n,) operating conditions. Two machines may use one name for different ones.
        machines: (n,), empty where not given.
    """

    spec: FeatureSpec
    features: Floats
    labels: Texts
    domains: Texts
    machines: Texts

    @classmethod
    def uniform(
        cls, spec: FeatureSpec, features: Floats, label: str, domain: str, machine: str
    ) -> Self:
        """Rows that share their label, domain and machine."""
        texts = (np.full(len(features), text) for text in (label, domain, machine))
        return cls(spec, features, *texts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of several datasets with one spec."""
        columns = zip(*(part._arrays() for part in parts), strict=True)
        return cls(parts[0].spec, *map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def labelled(self) -> Bools:
        labelled: Bools = self.labels != UNLABELLED
        return labelled

    def rows(self, which: Bools | Ints) -> Self:
        return type(self)(self.spec, *(array[which] for array in self._arrays()))

    def with_groups(self, groups: Sequence[str]) -> Self:
        """Only the columns of these feature groups."""
        columns = self.spec.columns()
        return replace(
            self,
            spec=msgspec.structs.replace(self.spec, groups=tuple(groups)),
            features=np.hstack([self.features[:, columns[group]] for group in groups]),
        )

    def without_labels(self) -> Self:
        return replace(self, labels=np.full(len(self), UNLABELLED))

    def without_detail(self) -> Self:
        """With `outer_race:7mil` as `outer_race`."""
        names, name_of_row = np.unique(self.labels, return_inverse=True)
        plain = np.array([name and without_detail(name) for name in names.tolist()], np.str_)
        return replace(self, labels=plain[name_of_row])

    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.features, self.labels, self.domains, self.machines
