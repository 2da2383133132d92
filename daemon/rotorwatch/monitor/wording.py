"""Labels as people read them, in events and in reports alike."""


def spoken(label: str) -> str:
    """A label or a state without its underscores.

    >>> spoken("outer_race:7mil+ball")
    'outer race (7mil) + ball'
    """
    parts = (part.replace("_", " ").partition(":") for part in label.split("+"))
    return " + ".join(f"{name} ({detail})" if detail else name for name, _, detail in parts)
