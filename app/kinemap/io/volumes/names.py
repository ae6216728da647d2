"""Which files are the phases of one exam, and in which order, by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kinemap.io.candidates import with_holes
from kinemap.io.volumes.formats import stem_of, suffix_of

_BEFORE = r"pre(?:[-_ ]?contrast)?|baseline|native"
_AFTER = r"post(?:[-_ ]?contrast)?|early"
_LATE = r"late|delayed"
_COMPUTED = r"sub|subtraction|mip|conc|concentration|fit|fitted"
_NO_PHASE = rf"mask|roi|label|labels|seg|segmentation|lesion|tumou?r|{_COMPUTED}"


def _word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")


_STAGES = {0: _word(_BEFORE), 2: _word(_LATE)}
_VARYING = re.compile(_word(f"{_BEFORE}|{_AFTER}|{_LATE}").pattern + r"|[\W_0-9]")
# "sub-01" is a subject in BIDS.
_OTHER, _MADE = (re.compile(_word(words).pattern + "(?!-)") for words in (_NO_PHASE, _COMPUTED))


def stage(path: Path) -> int:
    """0 for a name that says pre-contrast, 2 for one that says late, else 1."""
    name = stem_of(path).lower()
    return next((number for number, word in _STAGES.items() if word.search(name)), 1)


def is_no_phase(path: Path) -> bool:
    """Whether the name is that of a mask or a subtraction."""
    return bool(_OTHER.search(stem_of(path).lower()))


def is_computed(path: Path) -> bool:
    """Whether the name is that of curves made from an exam, such as concentrations."""
    return bool(_MADE.search(stem_of(path).lower()))


def families(paths: Sequence[Path]) -> list[list[Path]]:
    """Files of one folder whose names differ only in numbers or stage, each family in order."""
    alike: dict[tuple[object, ...], list[Path]] = defaultdict(list)
    for path in paths:
        alike[path.parent, suffix_of(path), _VARYING.sub("", stem_of(path).lower())].append(path)
    return [
        sorted(family, key=lambda path: (stage(path), _numbers(path), path.name))
        for members in alike.values()
        for family in _by_leading_numbers(members)
    ]


def as_named(paths: Sequence[Path]) -> list[Path]:
    """Files that the user named as phases. A shell or a file dialog puts dyn_10 before dyn_2."""
    one_pattern = len({_VARYING.sub("", stem_of(path).lower()) for path in paths}) == 1
    if not one_pattern:
        return sorted(paths, key=stage)
    return sorted(paths, key=lambda path: (stage(path), _numbers(path), _digits(str(path.parent))))


def with_missing(family: Sequence[Path]) -> list[Path | None]:
    """With None for each file that the count in the names skips."""
    counts = [_numbers(path)[-1:] for path in family]
    first = next((at for at, count in enumerate(counts) if count), len(family))
    if not counts[first:] or not all(counts[first:]):
        return [*family]
    places = with_holes([min(count[0], 10**9) for count in counts[first:]])
    return [*family[:first], *(None if at is None else family[first + at] for at in places)]


def _numbers(path: Path) -> tuple[int, ...]:
    return _digits(stem_of(path))


def _digits(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", name)))


def _by_leading_numbers(paths: list[Path]) -> list[list[Path]]:
    """Part visit1_dyn_1 from visit2_dyn_1, but not names in which two numbers rise together."""
    most = max(len(_numbers(path)) for path in paths)
    parts: dict[tuple[int, ...], list[Path]] = defaultdict(list)
    for path in paths:
        parts[_numbers(path)[: most - 1]].append(path)
    return list(parts.values()) if len(parts) < len(paths) else [paths]
