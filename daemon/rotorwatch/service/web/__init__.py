"""The HTTP server: health, metrics and the read-only page."""
