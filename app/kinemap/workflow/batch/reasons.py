"""Why an exam failed, in words that name no patient, folder or file."""

from kinemap.errors import InputError, Missing
from kinemap.io.reading.found_exams import ChoiceNeeded

_OPEN_IT = "Open this exam on its own to see more."


def neutral_reason(error: Exception) -> str:
    """Only an `InputError` has an anonymous form. The message of any other is never copied."""
    if isinstance(error, MemoryError):
        return "There was not enough memory. Try fewer workers."
    if isinstance(error, OSError):
        return f"A file cannot be read: {error.strerror or type(error).__name__}."
    if not isinstance(error, InputError):
        return f"An unexpected error ({type(error).__name__}). {_OPEN_IT}"
    return " ".join(f"{error.anonymous} {_remedy(error)}".split())


def _remedy(error: InputError) -> str:
    """A cohort takes the series and the times, and none of the other answers."""
    if isinstance(error, ChoiceNeeded):
        return "Choose one with --series, or move the others away."
    return error.option_hint if error.missing in (None, Missing.TIMES) else _OPEN_IT
