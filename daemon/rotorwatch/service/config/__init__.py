"""The config file: its keys, its machines and its topics."""
