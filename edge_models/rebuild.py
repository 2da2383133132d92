"""Rebuilds the shipped bearing model: `python edge_models/rebuild.py MANIFEST...`."""

import sys
from pathlib import Path

from rotorwatch.model.bundle import write_bundle
from rotorwatch_models import BEARING_MODEL
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.portable import PORTABLE_SPEC, train_portable

if __name__ == "__main__":
    entries = [
        entry for path in sys.argv[1:] or sys.exit(__doc__) for entry in read_manifest(Path(path))
    ]
    dataset = load_dataset(entries, PORTABLE_SPEC).without_detail()
    write_bundle(train_portable(dataset), BEARING_MODEL)
    print(f"Wrote {BEARING_MODEL}")
