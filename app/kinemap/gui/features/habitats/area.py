"""The area that the user means by "this", in Subdivide and More like this."""

from collections.abc import Callable

from kinemap.gui.state.window_state import State
from kinemap.imaging.case.case import Case
from kinemap.imaging.case.selection import selected_voxels
from kinemap.imaging.findings.outlines import growing
from kinemap.imaging.lesions.lesion import Lesion
from kinemap.progress import Steps, single_step

AreaFinder = Callable[[Case], Steps[Lesion]]


class AreaChooser:
    def __init__(self, state: State, in_hand: Callable[[], Lesion | None]) -> None:
        self._state, self._in_hand = state, in_hand

    def finder(self) -> AreaFinder | None:
        """What finds the area in a job; None if nothing is chosen.

        After a click on an enhancing voxel, it is the lesion there. Else it is the selection or,
        with none, the lesion in hand.
        """
        state, lesion = self._state, self._in_hand()
        selection, in_full, at_mm = state.selection, state.style.outside_in_full, state.cursor_mm
        if (ready := state.ready) is None:
            return None
        voxel = ready.exam.grid.voxel_at(at_mm)
        if selection.soft and voxel is not None and ready.enhancing[voxel]:
            lesion = next((each for each in ready.lesions if each.holds(voxel)), None)
            if lesion is None:
                name = "the clicked area"
                return lambda case: growing(case.exam, case.preprocessing, at_mm, name)
        elif selection:
            return lambda case: single_step(
                "Gathering the selection",
                lambda: Lesion.from_mask(
                    "the selection", selected_voxels(case, selection, in_full)
                ),
            )
        if (known := lesion) is None:
            return None
        return lambda _: single_step("Taking the lesion", lambda: known)
