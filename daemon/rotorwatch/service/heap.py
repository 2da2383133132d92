"""Gives freed memory back to the system."""

import ctypes


def trim_heap() -> None:
    """glibc keeps what a backlog once filled, if anything newer lies above it in the heap."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
