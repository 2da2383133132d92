"""The grammar of labels: `healthy`, `fault`, `fault:detail`, and compounds `a+b`."""

HEALTHY = "healthy"


def faults_in(label: str) -> list[str]:
    """The faults that a label names, without their detail.

    >>> faults_in("inner_race:7mil+ball"), faults_in("healthy")
    (['inner_race', 'ball'], [])
    """
    names = (part.partition(":")[0] for part in label.split("+"))
    return [name for name in names if name != HEALTHY]


def without_detail(label: str) -> str:
    """The label with each `:detail` dropped."""
    return "+".join(faults_in(label)) or HEALTHY
