"""The one exception that users are meant to see."""


class InputError(Exception):
    """Something the user can mend. The message names the cause and what to do about it."""
