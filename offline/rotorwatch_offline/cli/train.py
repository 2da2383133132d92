"""`rotorwatch train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from rotorwatch.model.bundle import ModelCard
    from rotorwatch_offline.loading import Opened

Method: TypeAlias = Literal["auto", "ge-ac-msda", "mjspta", "none"]


def train(manifests: list[Path], /, *, out: Path, method: Method = "auto") -> None:
    """Train a model on labelled recordings, and adapt it to the unlabelled ones.

    Args:
        manifests: CSV files with a row for each recording. Rows without a label are the target.
        out: The model file to write.
        method: How to adapt; auto decides, and none does not adapt.
    """
    from rotorwatch.adaptation.settings import METHODS
    from rotorwatch.model.bundle import write_bundle
    from rotorwatch_offline import training
    from rotorwatch_offline.cli.console import check_output, say, working
    from rotorwatch_offline.loading import build_dataset, open_entries
    from rotorwatch_offline.manifest import read_manifest
    from rotorwatch_offline.progress import progress_bar

    entries = [entry for manifest in manifests for entry in read_manifest(manifest)]
    check_output(out, [*manifests, *(entry.path for entry in entries)])
    opened = open_entries(entries, progress_bar)
    for note in _limits(opened):
        say(note)
    dataset = build_dataset(opened, progress=progress_bar)
    with working("Choosing, fitting and exporting"):
        bundle = training.train(dataset, METHODS.get(method))
    write_bundle(bundle, out)
    say(*_description(bundle.card), f"Wrote {out}")


def _limits(opened: "list[Opened]") -> list[str]:
    """Where some recordings cost the model what the others could give."""
    notes = []
    slowest = min(opened, key=lambda one: one.recording.sample_rate)
    if any(one.recording.sample_rate != slowest.recording.sample_rate for one in opened):
        notes.append(
            f"Resampling to {slowest.recording.sample_rate:g} Hz, the rate of {slowest.entry.path}."
        )
    if len({one.channels for one in opened}) > 1:
        notes.append("The channel counts differ, so the model will not tell channels apart.")
    poorest = min(opened, key=lambda one: len(one.groups()))
    if lost := set.union(*(one.groups() for one in opened)) - poorest.groups():
        notes.append(
            f"Leaving out the features {', '.join(sorted(lost))}:"
            f" {poorest.entry.path} lacks the speed, geometry or channels that they need."
        )
    return notes


def _description(card: "ModelCard") -> list[str]:
    from rotorwatch.adaptation.settings import method_name
    from rotorwatch_offline.provenance import provenance_of

    provenance = provenance_of(card)
    sources = (f"{s.name} ({s.windows} windows, weight {s.weight:.2f})" for s in provenance.sources)
    mix = (f"{share:.0%} {name}" for name, share in provenance.target_class_mix.items() if share)
    target = f"{provenance.target_windows} windows, estimated as {', '.join(mix)}"
    adapted = provenance.target_windows and any(provenance.target_class_mix.values())
    return [
        f"Method:   {method_name(card.settings)}",
        f"Features: {', '.join(card.spec.groups)}, at {card.spec.sample_rate:g} Hz",
        f"Classes:  {', '.join(card.classes)}",
        f"Sources:  {', '.join(sources)}",
        f"Target:   {target if adapted else 'not adapted to one'}",
        *(f"  - {reason}" for reason in provenance.reasons),
    ]
