"""Which files are the phases of one exam, and in which order, by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path

from kinemap.io.reading.found_exams import with_holes
from kinemap.io.reading.lost_phase import with_plain_ordinals
from kinemap.io.volumes.formats import stem_of, suffix_of

_BEFORE = r"pre(?:[-_ ]?contrast)?|baseline|native"
_AFTER = r"post(?:[-_ ]?contrast)?|early|pass"
_LATE = r"late|delayed"
_COMPUTED = r"sub|subtraction|mip|conc|concentration|fit|fitted"
_NO_PHASE = rf"mask|roi|label|labels|seg|segmentation|lesion|tumou?r|{_COMPUTED}"
_OTHER_SCAN = re.compile(r"(?<![a-z0-9])(?:t2w|stir|dwi|adc)(?![a-z0-9])")
_T_NUMBER = re.compile(r"(?<![a-z0-9])t([0-9]+)(?![0-9])")


def _word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")


_STAGES = {0: _word(_BEFORE), 2: _word(_LATE)}
_ANY_STAGE = _word(f"{_BEFORE}|{_AFTER}|{_LATE}").pattern
_VARYING = re.compile(_ANY_STAGE + r"|[\W_0-9]")
_COUNTED_STAGE = re.compile(_ANY_STAGE + r"[\W_]*[0-9]")
# "sub-01" is a subject in BIDS.
_OTHER, _MADE = (re.compile(_word(words).pattern + "(?!-)") for words in (_NO_PHASE, _COMPUTED))


def stage(path: Path) -> int:
    """0 for a name that says pre-contrast, 2 for one that says late, else 1."""
    name = stem_of(path).lower()
    return next((number for number, word in _STAGES.items() if word.search(name)), 1)


def is_no_phase(path: Path) -> bool:
    """Whether the name is that of a mask, a subtraction or a scan that is not T1-weighted."""
    name = stem_of(path).lower()
    return bool(_OTHER.search(name) or _OTHER_SCAN.search(name))


def is_computed(path: Path) -> bool:
    """Whether the name is that of curves made from an exam, such as concentrations."""
    return bool(_MADE.search(stem_of(path).lower()))


def families(paths: Sequence[Path]) -> list[list[Path]]:
    """Files of one folder whose names differ only in numbers or stage, each family in order."""
    alike: dict[tuple[object, ...], list[Path]] = defaultdict(list)
    t2_scans = _t2_scans(paths)
    for path in paths:
        alike[path.parent, suffix_of(path), _pattern(path), path in t2_scans].append(path)
    found = [
        sorted(family, key=lambda path: (stage(path), _numbers(path), path.name))
        for members in alike.values()
        for family in _by_exam(members)
    ]
    return _with_baselines(found)


def turn(family: Sequence[Path]) -> tuple[object, ...]:
    """Sorts the families of a folder as their files may have been taken."""
    return stage(family[0]), _numbers(family[0])


def visits(found: Sequence[Sequence[Path]]) -> dict[Path, str]:
    """A name for each family that is an exam by itself beside others, as p1_dyn and p2_dyn are."""
    several = [family for family in found if len(family) > 1]
    patterns = Counter((family[0].parent, _pattern(family[-1])) for family in several)
    spanning = Counter(family[0].parent for family in several if _spans_contrast(family))
    return {
        path: family[0].name
        for family in several
        if patterns[family[0].parent, _pattern(family[-1])] > 1
        or (_spans_contrast(family) and spanning[family[0].parent] > 1)
        for path in family
    }


def parted(family: list[Path], phases: Mapping[Path, int]) -> tuple[list[list[Path]], list[Path]]:
    """A family's exams that have a 4-D file, and the files that are left."""
    dynamic = [path for path in family if phases[path] > 1]
    others = [path for path in family if phases[path] <= 1]
    if len(dynamic) == 1 and all(stage(path) != 1 for path in others):
        return [family], []
    return [[path] for path in dynamic], others


def as_named(paths: Sequence[Path]) -> list[list[Path]]:
    """The exams in 3-D files that the user named: one, unless the names say otherwise.

    A wildcard or a file dialog takes masks and other patients too, and puts dyn_10 before dyn_2.
    """
    t2_scans = _t2_scans(paths)
    phases = [path for path in paths if not (is_no_phase(path) or path in t2_scans)]
    phases = phases if len(phases) > 1 else [*paths]
    found = families(phases)
    one_pattern = len(set(map(_pattern, phases))) == 1
    if not all(_spans_contrast(one) or (one_pattern and len(one) > 1) for one in found):
        runs = (
            sorted(run, key=lambda path: (_numbers(path), _digits(str(path.parent))))
            for _, run in groupby(phases, _pattern)
        )
        found = [sorted(chain.from_iterable(runs), key=stage)]
    taken = set(phases)
    return [*found, *([path] for path in paths if path not in taken)]


def with_missing(family: Sequence[Path]) -> list[Path | None]:
    """With None for each file that the count in the names skips."""
    counts = [_numbers(path)[-1:] for path in family]
    first = next((at for at, count in enumerate(counts) if count), len(family))
    if not counts[first:] or not all(counts[first:]):
        return [*family]
    places = with_holes([min(count[0], 10**9) for count in counts[first:]])
    return [*family[:first], *(None if at is None else family[first + at] for at in places)]


def _t2_scans(paths: Sequence[Path]) -> set[Path]:
    """The files named T2, unless others named T0 or T3 show that these count time points."""
    counts = {path: _T_NUMBER.findall(stem_of(path).lower()) for path in paths}
    if any(set(own) - {"1", "2"} for own in counts.values()):
        return set()
    return {path for path, own in counts.items() if "2" in own}


def _pattern(path: Path) -> str:
    return _VARYING.sub("", with_plain_ordinals(stem_of(path)))


def _spans_contrast(family: Sequence[Path]) -> bool:
    return min(map(stage, family)) == 0 < max(map(stage, family))


def _numbers(path: Path) -> tuple[int, ...]:
    return _digits(with_plain_ordinals(stem_of(path)))


def _digits(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", name)))


def _by_exam(paths: list[Path]) -> list[list[Path]]:
    """Part p1_pre from p2_pre and p1_dyn_1 from p2_dyn_1, but not numbers that rise together."""
    most = max(len(_numbers(path)) for path in paths)
    if not any(_COUNTED_STAGE.search(stem_of(path).lower()) for path in paths):
        parts = _by_numbers(paths, most)
        if sum(map(_spans_contrast, parts)) > 1:
            return parts
    parts = _by_numbers(paths, most - 1)
    return parts if len(parts) < len(paths) else [paths]


def _by_numbers(paths: list[Path], count: int) -> list[list[Path]]:
    parts: dict[tuple[int, ...], list[Path]] = defaultdict(list)
    for path in paths:
        parts[_numbers(path)[:count]].append(path)
    return list(parts.values())


def _with_baselines(found: list[list[Path]]) -> list[list[Path]]:
    """Put p1_pre before p1_dyn_1, p1_dyn_2, ..., which would else begin after the contrast."""
    spare = {
        (path.parent, _pattern(path), _numbers(path)): path
        for family in found
        if stage(family[-1]) == 0
        for path in family
    }
    joined, taken = [], set()
    for family in found:
        first = family[0]
        pattern, numbers = _pattern(first), _numbers(first)
        if len(family) > 1 and stage(first) and numbers[-1:] == (1,) and not is_no_phase(first):
            keys = ((first.parent, pattern[:end], numbers[:-1]) for end in range(len(pattern)))
            before = [spare[key] for key in keys if key in spare][-1:]
            family = [*before, *family]
            taken.update(before)
        joined.append(family)
    rests = (
        [path for path in family if path not in taken] if stage(family[-1]) == 0 else family
        for family in joined
    )
    return list(filter(None, rests))
