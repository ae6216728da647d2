"""The exception that users are meant to see, and the facts that it can ask them for."""

from enum import Enum
from typing import Any, Self


class Missing(Enum):
    """A fact that only the user can give. The value tells how a command takes it."""

    TIMES = "Pass --times S,S,... with the seconds from the injection to each phase's centre."
    INJECTION = (
        "Pass --injection S with the moment of the injection on that clock, or --times S,S,... "
        "counted from the injection."
    )
    BASELINE = "If the first phases are from before contrast after all, pass --baseline N."
    SPACING = "Pass --spacing Z,Y,X in millimetres."
    ORIENTATION = "Pass --orientation with the sides toward which z, y and x run, such as SPL."
    GAINS = (
        "Pass --gains G,G,... with the factor by which each phase is too bright, or --gains 1 if "
        "they are on one scale."
    )
    ORDER = "Pass --order N,N,... with the phases in the order in which they were taken."
    SIDE = "Pass --side left or --side right."
    SEGMENT = "Pick one with --segment NAME or --segment NUMBER."
    CLASSIFIER = "Pass --classifier FILE."
    SEQUENCE = "Pass --set tr_ms=NUMBER --set flip_deg=NUMBER."


class Message(str):
    """A text for the user, and its `anonymous` form, which quotes nothing from their files."""

    anonymous: str

    def __new__(cls, text: str, anonymous: str | None = None) -> Self:
        message = super().__new__(cls, text)
        message.anonymous = str(text) if anonymous is None else anonymous
        return message

    @classmethod
    def of(cls, template: str, *parts: object) -> Self:
        """Fill the `{}` of a template. Parts that are messages keep their anonymous form."""
        anonymous = template.format(*map(anonymous_form, parts))
        capital = anonymous[:1].upper() if template.startswith("{") else anonymous[:1]
        return cls(template.format(*parts), capital + anonymous[1:])


def private(name: object, stand_in: str = "a file") -> Message:
    """A name that could identify a patient, in quotation marks, as a part of a `Message`."""
    return Message(f"“{name}”", stand_in)


def anonymous_form(text: object) -> str:
    return text.anonymous if isinstance(text, Message) else str(text)


class InputError(Exception):
    """Something the user can mend. The message names the cause, and never a command's option.

    `missing` is the fact that would mend it: a command adds its option, and the window asks.
    A message that quotes a path or text from the files must be a `Message`.
    """

    def __init__(self, message: str = "", *, missing: Missing | None = None) -> None:
        super().__init__(message)
        self.message, self.missing = message, missing

    def __reduce__(self) -> tuple[Any, ...]:
        """Subclasses have constructors of their own, and all must cross between processes."""
        return Exception.__new__, (type(self), *self.args), self.__dict__

    @property
    def anonymous(self) -> str:
        """The cause with no file, folder or patient named."""
        return anonymous_form(self.message)

    @property
    def option_hint(self) -> str:
        """How a command takes what is missing, or nothing."""
        return self.missing.value if self.missing else ""

    @property
    def for_command(self) -> str:
        """The message as a command prints it."""
        return f"{self} {self.option_hint}".rstrip()

    @staticmethod
    def from_os_error(error: OSError) -> "InputError":
        cause = error.strerror or str(error)
        where = f": {error.filename}" if error.filename else ""
        return InputError(Message(f"{cause}{where}", error.strerror or "A file cannot be read."))
