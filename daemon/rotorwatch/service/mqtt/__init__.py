"""Talking to the broker."""
