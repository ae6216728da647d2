"""What a pane can show, and the layouts that the panes stand in."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from kinemap.drawing.slices.overlay import SliceStyle
from kinemap.gui.state.window_state import Subject
from kinemap.imaging.geometry.grid import PLANES, Plane


@dataclass(frozen=True, eq=False)
class PaneContent:
    """One entry of a pane's menu. With no `subject`, it is the current exam, changed by `styled`.

    `subject` is asked at every paint, and gives None until its series is read; `waiting` is shown
    meanwhile. The first series with a `role` of `ROLES` fills the panes that ask for that role.
    """

    key: str
    title: str
    subject: Callable[[], Subject | None] | None = None
    role: str = ""
    styled: Callable[[SliceStyle, Subject], SliceStyle] | None = None
    waiting: str = "Reading…"


def _pre_contrast(style: SliceStyle, subject: Subject) -> SliceStyle:
    phase = subject.exam.timing.baseline_frames - 1
    return replace(style, phase=phase, subtraction=False, show_colours=False)


def _early(style: SliceStyle, subject: Subject) -> SliceStyle:
    frames = subject.exam.timing.early(
        subject.case.colour_settings.early_s if subject.case else None
    )
    return replace(style, phase=frames.stop - 1, subtraction=False, show_colours=False)


def _late(style: SliceStyle, subject: Subject) -> SliceStyle:
    frames = subject.exam.timing.late(subject.case.colour_settings.late_s if subject.case else None)
    return replace(style, phase=frames.stop - 1, subtraction=False, show_colours=False)


def _subtraction(style: SliceStyle, subject: Subject) -> SliceStyle:
    return replace(style, subtraction=True, show_colours=False)


EXAM = PaneContent("exam", "Dynamic series", waiting="")
OF_THE_EXAM = (
    EXAM,
    PaneContent("pre", "Pre-contrast", styled=_pre_contrast),
    PaneContent("early", "Early", styled=_early),
    PaneContent("late", "Late", styled=_late),
    PaneContent("subtraction", "Subtraction", styled=_subtraction),
)
MIP, PRIOR = "mip", "prior"
ROLES = {"t2": "T2", "diffusion": "Diffusion", "adc": "ADC"}


@dataclass(frozen=True)
class Slot:
    """A place in a layout. `content` is a content's key, one of `ROLES`, `MIP` or `PRIOR`.

    `plane` is a plane's name, "" for the acquired one, or "second" or "third" for the other two.
    `side` limits a MIP to one breast.
    """

    content: str
    plane: str = ""
    side: str = ""


def plane_of(name: str, acquired: Plane) -> Plane:
    """The plane that `Slot.plane` names."""
    second, third = (plane for plane in PLANES if plane != acquired)
    named: dict[str, Plane] = {each: each for each in PLANES}
    return (named | {"second": second, "third": third}).get(name, acquired)


@dataclass(frozen=True)
class Layout:
    """`name` is saved, and never changes. A `folded` one has the curve but not the lattice."""

    name: str
    title: str
    key: str
    tip: str
    slots: tuple[Slot, ...]
    folded: bool = False


MOST_PANES = 9
EXPLORE = Layout("explore", "&Explore", "1", "The slice beside the lattice", (Slot("exam"),))
DYNAMIC = Layout(
    "dynamic",
    "&Dynamic",
    "2",
    "Pre-contrast, early, late and subtraction together",
    tuple(map(Slot, ("pre", "early", "late", "subtraction"))),
    folded=True,
)
THREE_PLANES = Layout(
    "three planes",
    "&Three planes",
    "3",
    "Axial, sagittal and coronal slices, and a MIP to turn",
    (Slot("exam"), Slot("exam", "second"), Slot("exam", "third"), Slot(MIP, "coronal")),
)
CHARACTERISE = Layout(
    "characterise",
    "&Characterise",
    "4",
    "Subtraction, T2, diffusion and ADC, zoomed on the finding",
    tuple(map(Slot, ("subtraction", *ROLES))),
    folded=True,
)
WITH_PRIOR = Layout(
    "prior", "&Prior", "5", "This exam beside the prior one", (Slot("exam"), Slot(PRIOR))
)
MIPS = Layout(
    "mips",
    "&MIPs",
    "6",
    "Axial and coronal MIPs, and each breast from the side",
    (
        Slot(MIP, "axial"),
        Slot(MIP, "coronal"),
        Slot(MIP, "sagittal", "right"),
        Slot(MIP, "sagittal", "left"),
    ),
    folded=True,
)
LAYOUTS = (EXPLORE, DYNAMIC, THREE_PLANES, CHARACTERISE, WITH_PRIOR, MIPS)
