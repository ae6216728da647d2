"""Which series of a study are worth retrieving, from the little that a search tells.

A phase left behind would give a wrong exam, and a needless series only costs time. So a series is
left out only when it is plainly something else; the reader then finds the exam from the headers.
"""

import re
from collections.abc import Sequence

from kinemap.io.pacs.search import SeriesMatch

_DYNAMIC = re.compile(r"dyn|dce|pre|post|phase|pass|t1|vibrant|thrive|vibe|fl3d|twist|disco")
_NEVER = re.compile(r"\b(locator|locali[sz]er|scout|survey|calibration|dwi|diffusion|adc)\b")
_UNLIKELY = re.compile(r"\b(loc|t2w?|stir|tirm|diff|mip)\b")
_CHARACTERISING = re.compile(r"\b(t2w?|stir|tirm|diff|diffusion|dwi|d?adc)\b")
_DERIVED = re.compile(r"\b(sub|subtraction|mip|mpr|ser|pe\d?)\b")


def likely_dynamic(study: Sequence[SeriesMatch]) -> list[SeriesMatch]:
    names = list(map(_words, study))

    def made_from_another(name: str) -> bool:
        """Scanners name a subtraction or a map by adding to the name of its source."""
        return any(
            name[: word.start()].strip() in filter(None, names) for word in _DERIVED.finditer(name)
        )

    return [
        series
        for series, name in zip(study, names, strict=True)
        if series.modality in ("MR", "")
        and not made_from_another(name)
        and not _NEVER.search(name)
        and (_DYNAMIC.search(name) or not _UNLIKELY.search(name))
    ]


def worth_retrieving(study: Sequence[SeriesMatch]) -> list[SeriesMatch]:
    """The likely dynamic series, with T2, diffusion and ADC. Nothing if there is no dynamic one."""
    dynamic = likely_dynamic(study)
    return [
        series
        for series in (study if dynamic else ())
        if series in dynamic
        or (series.modality in ("MR", "") and _CHARACTERISING.search(_words(series)))
    ]


def _words(series: SeriesMatch) -> str:
    return " ".join(re.findall(r"[^\W_]+", series.description.lower()))
