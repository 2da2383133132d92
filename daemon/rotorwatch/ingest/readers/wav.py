"""WAV and FLAC, read a block at a time."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import soundfile

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, Contents


def read(path: Path) -> Contents:
    name = os.fsencode(path)  # The library would refuse a name that is not UTF-8.
    info = soundfile.info(name)

    @lru_cache(maxsize=1)  # The channels ask for the same block in turn.
    def block(start: int, stop: int) -> Floats:
        try:
            samples: Floats = soundfile.read(
                name, start=start, stop=stop, dtype="float32", always_2d=True
            )[0]
        except soundfile.LibsndfileError as error:
            raise InputError(f"it is damaged after sample {start}: {error.error_string}") from None
        return samples

    @dataclass
    class Track:
        channel: int

        def __len__(self) -> int:
            return int(info.frames)

        def __getitem__(self, span: slice) -> Floats:
            start, stop, _ = span.indices(info.frames)
            return block(start, stop)[:, self.channel]

    columns = [Column("", Track(channel)) for channel in range(info.channels)]
    return Contents(columns, {"sample_rate": info.samplerate})
