"""Saving the map as a scale, and applying a saved one."""

from functools import partial

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import file_to_open
from kinemap.imaging.case.case import Case
from kinemap.io.formats.scale_file import SUFFIX, read_scale, write_scale
from kinemap.progress import Steps
from kinemap.workflow.scales import apply_scale, scale_of

_KINDS = f"Kinemap scale (*{SUFFIX})"


def save(window: Window, session: Session) -> None:
    if (case := session.state.settled) is not None:
        write = partial(write_scale, scale=scale_of(case))
        session.exports.save_as(window, "Save the map as a scale", f"scale{SUFFIX}", _KINDS, write)


def apply(window: Window, session: Session) -> None:
    if (path := file_to_open(window, "Apply a scale", _KINDS)) is None:
        return

    def steps(case: Case) -> Steps[Case]:
        return (yield from apply_scale(case, read_scale(path)))

    session.runner.change_map("Apply a scale", steps)
