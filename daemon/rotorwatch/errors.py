"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something a user supplied is unusable. The message names the place and the cause."""
