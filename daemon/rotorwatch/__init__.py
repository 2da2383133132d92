"""Vibration diagnosis for industrial gateways."""
