"""MQTT payloads and recording files, both decoded to Frames."""
