"""Why an exam failed, in words that name no patient, folder or file."""

import re
from pathlib import Path

from kinemap.errors import InputError
from kinemap.io.candidates import BadPhase, ChoiceNeeded

_QUOTED = re.compile("“.*?”", re.DOTALL)
"""The readers put all text that comes from files, and their names, in these quotes."""
_NAME_LEFT = re.compile(r"[“”]|\S\.[A-Za-z]{2}|[/\\]\S")
_OPEN_IT = "Open this exam on its own to see more."


def neutral_reason(error: Exception, first: Path) -> str:
    """`first` is the first path read. A message in which a name might be left is given up."""
    if isinstance(error, MemoryError):
        return "There was not enough memory. Try fewer workers."
    if isinstance(error, OSError):
        return f"A file cannot be read: {error.strerror or type(error).__name__}."
    if not isinstance(error, InputError):
        return f"An unexpected error ({type(error).__name__}). {_OPEN_IT}"
    message = error.problem if isinstance(error, BadPhase | ChoiceNeeded) else str(error)
    message = message.replace(f" in {first}", "").replace(f"{first} ", "It ")
    message = _QUOTED.sub("a file", message)
    if _NAME_LEFT.search(message):
        return f"One of its files is damaged or cannot be read. {_OPEN_IT}"
    return re.sub(r"(^|\. )a file", r"\1A file", " ".join(message.split()))
