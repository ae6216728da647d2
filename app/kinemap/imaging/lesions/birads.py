"""The words of the BI-RADS MRI lexicon (5th edition) that a reader can enter."""

from kinemap.imaging.lesions.lesion import BiradsEntries

MASS, NON_MASS = "mass", "non-mass enhancement"
FINDINGS = (MASS, NON_MASS, "focus")
CATEGORIES = (
    "0 incomplete",
    "1 negative",
    "2 benign",
    "3 probably benign",
    "4 suspicious",
    "5 highly suggestive of malignancy",
    "6 known biopsy-proven malignancy",
)
LABELS = {
    "finding": "Finding",
    "shape": "Shape",
    "margin": "Margin",
    "distribution": "Distribution",
    "internal_enhancement": "Internal enhancement",
    "category": "Category",
}
"""By the fields of `BiradsEntries`."""

_DESCRIPTORS: dict[str, dict[str, tuple[str, ...]]] = {
    MASS: {
        "shape": ("oval", "round", "irregular"),
        "margin": ("circumscribed", "irregular", "spiculated"),
        "internal_enhancement": (
            "homogeneous",
            "heterogeneous",
            "rim enhancement",
            "dark internal septations",
        ),
    },
    NON_MASS: {
        "distribution": ("focal", "linear", "segmental", "regional", "multiple regions", "diffuse"),
        "internal_enhancement": ("homogeneous", "heterogeneous", "clumped", "clustered ring"),
    },
}


def choices(finding: str) -> dict[str, tuple[str, ...]]:
    """The fields of `BiradsEntries` that apply to a kind of finding, and the words for each."""
    return {"finding": FINDINGS, **_DESCRIPTORS.get(finding, {}), "category": CATEGORIES}


def consistent(entries: dict[str, str]) -> BiradsEntries:
    """A reading without the entries that do not apply to its finding."""
    allowed = choices(entries.get("finding", ""))
    return BiradsEntries(
        **{name: text for name, text in entries.items() if text in allowed.get(name, ())}
    )


def entered(reading: BiradsEntries) -> list[tuple[str, str]]:
    """The label and words of each entry that the reader has made."""
    return [(label, text) for name, label in LABELS.items() if (text := getattr(reading, name))]
