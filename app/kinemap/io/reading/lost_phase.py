"""Signs in names and numbers that the first post-contrast phase is not among the files."""

import re
from collections.abc import Sequence

import numpy as np

_WORDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_WORD = re.compile(rf"(?<![a-z])({'|'.join(_WORDS)})(?![a-z])")
_ORDINAL = re.compile(r"(?<![0-9])([1-9])(?:st|nd|rd|th)(?![a-z])")
_COUNTED_POST = re.compile(r"(?<![a-z])post(?:[-_ ]?contrast)?[-_ ]?([1-9])(?![0-9]| ?_?min)")


def with_plain_ordinals(name: str) -> str:
    """In lower case, with "2nd" and "second" as "2"."""
    numbered = _WORD.sub(lambda word: str(_WORDS.index(word[1]) + 1), name.lower())
    return _ORDINAL.sub(r"\1", numbered)


def names_skip_first(before: str, after: Sequence[str]) -> bool | None:
    """Whether the names of the last baseline phase and of those after it skip one count.

    None if the names do not count the phases.
    """
    first = _WORD.sub(lambda word: f"{_WORDS.index(word[1]) + 1}th", after[0].lower())
    own, *later = (_numbers(name) for name in (before, *after))
    if (said := _ORDINAL.search(first) or _COUNTED_POST.search(first)) and not (
        _ORDINAL.search(before.lower()) or _WORD.search(before.lower())
    ):
        return int(said[1]) > 1
    if len(later) < 2 or len(set(map(len, later))) > 1:
        return None
    for place, counts in enumerate(zip(*later, strict=True)):
        if set(np.diff(counts)) == {1}:
            start = own[place] if len(own) == len(later[0]) else 0
            return bool(counts[0] - start == 2)
    return None


def numbers_skip_first(numbers: Sequence[float]) -> bool:
    """Whether numbers from the last baseline phase on take one double step, and then even ones."""
    first, *later = np.diff(numbers).tolist()
    return len(later) > 1 and len(set(later)) == 1 and first == 2 * later[0] > 0


def _numbers(name: str) -> list[int]:
    return [int(digits[:15]) for digits in re.findall("[0-9]+", with_plain_ordinals(name))]
