"""What an MR image shows, by the words that Siemens, GE and Philips put in its header."""

import re
from collections.abc import Sequence, Set

PLAIN = ""
WATER = "water"
SUBTRACTION = "subtraction"
SCANNER_MAP = "scanner's map"
PREFERRED = (WATER, PLAIN, "in-phase", "opposed-phase")
"""The kinds from which enhancement can be measured, the best first."""

# A kind, its values of Image Type, and how a series description gives it away. The first wins.
_KINDS = (
    ("locator", "LOCALIZER", r"\b(loc|locali[sz]er|locator|scout|survey|cal|calibration)\b"),
    ("projection", "MIP MIP_SAG MIP_COR MIP_TRA MAX_IP MAXIMUM PROJECTION_IMAGE", r"\bmips?\b"),
    (SUBTRACTION, "SUB SUBTRACT SUBTRACTED SUBTRACTION", r"\bsub(s|tr[a-z]*)?\d*\b|\) ?- ?\("),
    ("diffusion", "DIFFUSION ADC TRACEW", r"\b(diffusion|dwi|dti|adc)\b"),
    (SCANNER_MAP, "WI WO PEI TTP MIPT WASH_IN WASH_OUT", ""),
    ("phase images", "P PHASE PHASE_MAP", ""),
    ("real part", "R REAL", ""),
    ("imaginary part", "I IMAGINARY", ""),
    ("fat", "F FAT", r"^fat:|dix.* f$"),
    (WATER, "W WATER", r"^water:|dix.* w$"),
    ("in-phase", "IP IN_PHASE", r"^inphase:|dix.* in$"),
    ("opposed-phase", "OP OUT_PHASE OPP_PHASE OUT_OF_PHASE", r"^outphase:|dix.* opp$"),
)
GE_COMPONENTS: dict[float, str] = {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}
_DIXON_ENDINGS = {"W": WATER, "F": "fat", "in": "in-phase", "opp": "opposed-phase"}


def kind_of(image_type: Sequence[str], description: str) -> str:
    """Image Type decides. The description does where that says nothing, or calls it derived."""
    words = {word.replace(" ", "_") for word in image_type[2:]}
    typed = [kind for kind, values, _ in _KINDS if words.intersection(values.split())]
    described = [
        kind for kind, _, pattern in _KINDS if pattern and re.search(pattern, _plain(description))
    ]
    # A subtraction of water images keeps their Image Type.
    overriding = [kind for kind in described if kind in (SUBTRACTION, "projection")]
    return (overriding + typed + described + [PLAIN])[0]


def among(kind: str, image_type: Sequence[str], description: str, descriptions: Set[str]) -> str:
    """The kind, where only the names of the study's other series give it away."""
    # Philips names a subtraction by putting an "s" before the name of its source.
    if description.startswith("s") and description[1:] in descriptions - {""}:
        return SUBTRACTION
    # Siemens adds an ending to the name of the protocol, whatever words that holds.
    if kind == SUBTRACTION and f"{description}_SUB" in descriptions:
        return kind_of(image_type, "")
    protocol, _, ending = description.rpartition("_")
    if kind == PLAIN and {f"{protocol}_W", f"{protocol}_F"} <= descriptions:
        return _DIXON_ENDINGS.get(ending, kind)
    return kind


def says_unsuppressed(description: str) -> bool:
    """Whether a description marks the T1 scan without fat suppression that precedes a dynamic."""
    return bool(re.search(r"\b(non?|without|w/?o)[ -]?(fs|fat ?-?(sat|sup))", _plain(description)))


def _plain(description: str) -> str:
    return description.lower().replace("_", " ")
