"""The one exception that users are meant to see."""


class InputError(Exception):
    """Something the user can mend. The message names the cause and what to do about it."""

    @staticmethod
    def from_os_error(error: OSError) -> "InputError":
        where = f": {error.filename}" if error.filename else ""
        return InputError(f"{error.strerror or error}{where}")
