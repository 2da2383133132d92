"""Labels as people type them."""

import re

from rotorwatch.ingest.text import snake_case
from rotorwatch.model.labels import HEALTHY


def normal_label(label: str) -> str:
    """A label in the one spelling that models use.

    >>> normal_label("Normal"), normal_label("Outer Race : 7mil + Ball")
    ('healthy', 'outer_race:7mil+ball')
    """
    label = snake_case(re.sub(r"\s*([:+])\s*", r"\1", label))
    return re.sub(r"^normal(?=:|$)", HEALTHY, label)
