"""The models in use. A file that changes is taken if it is good, and the old one stays if not."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from rotorwatch.arrays import pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.inference import Model, load_model
from rotorwatch.service.logs import Problems, log
from rotorwatch.service.state.journal import Journal

# Raises InputError if the sensors that use a path could not use this model.
Trial = Callable[[Path, Model], None]


class Models:
    """Models by path; None is the shipped one. The store holds the last good copy of each file."""

    def __init__(self, journal: Journal, problems: Problems) -> None:
        self._journal = journal
        self._problems = problems
        self._models: dict[Path | None, Model] = {}
        self._stamps: dict[Path, object] = {}

    def __getitem__(self, path: Path | None) -> Model:
        if path not in self._models:
            self._models[path] = self._load(path) if path else load_model()
        return self._models[path]

    def require(self, paths: Iterable[Path]) -> None:
        """Load these now, so that a bad one is found before its first frame."""
        for path in paths:
            self[path]

    def keep_only(self, paths: set[Path]) -> None:
        for path in self._stamps.keys() - paths:
            del self._stamps[path]
            self._models.pop(path, None)
            self._problems.clear(f"model {path}")
        self._save()

    def refresh(self, trial: Trial) -> bool:
        """Take the files that have changed. Returns whether there was a new model."""
        changed = [path for path, stamp in self._stamps.items() if _stamp(path) != stamp]
        if taken := [path for path in changed if self._take(path, trial)]:
            self._save()
        return bool(taken)

    def _take(self, path: Path, trial: Trial) -> bool:
        self._stamps[path] = _stamp(path)
        try:
            model = load_model(path)
            trial(path, model)
        except InputError as error:
            self._report(path, error)
            return False
        self._problems.clear(f"model {path}")
        self._models[path] = model
        log.info("model installed", path=str(path), version=model.version)
        return True

    def _load(self, path: Path) -> Model:
        stamp = _stamp(path)
        try:
            model = load_model(path)
        except InputError as error:
            if (last_good := self._journal.store.model(path)) is None:
                raise
            model = Model(unpack(last_good, Bundle))
            self._report(path, error)
        self._stamps[path] = stamp
        return model

    def _report(self, path: Path, error: InputError) -> None:
        self._problems.report(f"model {path}", f"{error}; the last good model stays in use")

    def _save(self) -> None:
        bodies = {path: pack(model.bundle) for path, model in self._models.items() if path}
        self._journal.add(partial(self._journal.store.keep_models, bodies))


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
