"""The daemon: MQTT, stored state, the re-adaptation worker, control and HTTP."""
