"""Operators' commands, and how they reach a running daemon."""
