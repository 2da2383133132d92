"""The models that ship with rotorwatch."""

from pathlib import Path

BEARING_MODEL = Path(__file__).with_name("bearing.rwm")
