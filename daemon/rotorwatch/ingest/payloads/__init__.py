"""MQTT payloads: native and configurable JSON, raw binary, and vendors' presets."""
