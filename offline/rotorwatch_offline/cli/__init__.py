"""The commands that need the `offline` extra. Like all commands, they import their work lazily."""
