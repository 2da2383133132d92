"""`rotorwatch retrain`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rotorwatch.errors import InputError


def retrain(
    exports: list[Path],
    /,
    *,
    out: Path,
    model: Path | None = None,
    skip_alarm: Annotated[tuple[str, ...], Parameter(negative=())] = (),
) -> None:
    """Teach a model what gateways have gathered: baselines, and alarms with feedback.

    Nothing is written if the new model is worse than the old one.

    Args:
        exports: Files from `rotorwatch export`, oldest first.
        out: The model file to write.
        model: The model to start from; by default the shipped one.
        skip_alarm: The id of an alarm not to learn from. May be given several times.
    """
    from rotorwatch.model.bundle import write_bundle
    from rotorwatch.model.inference import load_model
    from rotorwatch.service.state.export import read_export
    from rotorwatch_offline.cli.console import check_output, say, show_table, working
    from rotorwatch_offline.retraining.proposal import propose

    check_output(out, exports)
    old = load_model(model)
    sensors = [sensor for path in exports for sensor in read_export(path)]
    with working("Retraining"):
        proposal = propose(old, sensors, skip_alarm)
    rows = [
        [
            *(
                one.case.name,
                one.case.label,
                str(len(one.case.rows)),
                f"{one.old:.0%}",
                f"{one.new:.0%}",
            ),
            "worse" if one.worse else "" if one.right else "not learned",
        ]
        for one in proposal.checks
    ]
    show_table("Windows named rightly", ["Case", "Label", "Windows", "Old", "New", ""], rows)
    say(*proposal.notes)
    if worse := [one.case for one in proposal.checks if one.worse]:
        raise InputError(
            f"{out} was not written: the new model is worse on {worse[0].name} ({worse[0].label})."
            " If an alarm's feedback is wrong, correct it or leave it out with --skip-alarm"
        )
    write_bundle(proposal.bundle, out)
    say(f"Wrote {out}")
