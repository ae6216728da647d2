"""Why an exam failed, and what was noted on it, in words that name no patient, folder or file."""

import re
from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.exams.found_exams import BadPhase, ChoiceNeeded

_QUOTED = re.compile("“.*?”", re.DOTALL)
"""The readers put all text that comes from files, and their names, in these quotes."""
_NAME_LEFT = re.compile(r"[“”]|\S\.[A-Za-z]{2}|[/\\]\S")
_OPEN_IT = "Open this exam on its own to see more."


def neutral_reason(error: Exception, first: Path) -> str:
    """`first` is the first path read."""
    if isinstance(error, MemoryError):
        return "There was not enough memory. Try fewer workers."
    if isinstance(error, OSError):
        return f"A file cannot be read: {error.strerror or type(error).__name__}."
    if not isinstance(error, InputError):
        return f"An unexpected error ({type(error).__name__}). {_OPEN_IT}"
    message = error.problem if isinstance(error, BadPhase | ChoiceNeeded) else str(error)
    message = message.replace(f" in {first}", "").replace(f"{first} ", "It ")
    if isinstance(error, ChoiceNeeded):
        message += " Choose one with --series, or move the others away."
    return _blanked(message) or f"One of its files is damaged or cannot be read. {_OPEN_IT}"


def neutral_note(note: str) -> str:
    return _blanked(note) or f"There is a note on one of its files. {_OPEN_IT}"


def _blanked(message: str) -> str | None:
    """None if a name might be left in it."""
    message = _QUOTED.sub("a file", message)
    if _NAME_LEFT.search(message):
        return None
    return re.sub(r"(^|\. )a file", r"\1A file", " ".join(message.split()))
