"""Where icons, the theme and the manual lie."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """A path below `resources/`: inside the package once built, beside `app/` in a checkout."""
    package = Path(__file__).resolve().parent
    built = package / "resources"
    return (built if built.is_dir() else package.parents[1] / "resources").joinpath(*parts)
