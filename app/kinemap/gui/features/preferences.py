"""What the window remembers between runs: how things look, never how they are measured."""

from dataclasses import replace

from kinemap.gui.shell.window import Window
from kinemap.gui.state.session import Session
from kinemap.gui.widgets import settings

_SWITCHES = ("bars",)


def install(window: Window, session: Session) -> None:
    state, runner, stored = session.state, session.runner, settings()

    def flag(name: str) -> bool:
        return stored.value(f"view/{name}") in (True, "true")

    opacity = str(stored.value("view/opacity_percent", ""))
    if opacity.isdecimal():
        state.restyle(opacity=min(max(int(opacity), 10), 100) / 100)
    state.restyle(subtraction=flag("subtraction"))
    runner.colour_defaults = replace(runner.colour_defaults, colour_blind=flag("colour_blind"))
    for name in filter(flag, _SWITCHES):
        session.switches[name].trigger()

    def remember() -> None:
        colours = state.case.colour_settings if state.case else runner.colour_defaults
        values = {
            "opacity_percent": round(100 * state.style.opacity),
            "subtraction": state.style.subtraction,
            "colour_blind": colours.colour_blind,
            **{name: session.switches[name].isChecked() for name in _SWITCHES},
        }
        for name, value in values.items():
            stored.setValue(f"view/{name}", value)
        stored.sync()

    window.closing.connect(remember)
