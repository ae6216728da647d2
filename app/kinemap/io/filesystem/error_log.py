"""The log of unexpected errors.

An exception's message can quote a patient's name or folder, and no filter could be sure to catch
that. So only its type and its place in the code are kept.
"""

import logging
import platform
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from kinemap import __version__
from kinemap.io.filesystem.user_folders import user_folder


def describe(error: BaseException) -> str:
    """The traceback of an error and of its causes, by module and line."""
    lines: list[str] = []
    seen: list[BaseException] = []
    each: BaseException | None = error
    while each is not None and each not in seen:
        lines.append(
            f"{'caused by ' * bool(seen)}{type(each).__module__}.{type(each).__qualname__}"
        )
        lines += [
            f"  {frame.f_globals.get('__name__')}, line {line}, in {frame.f_code.co_qualname}"
            for frame, line in traceback.walk_tb(each.__traceback__)
        ]
        seen.append(each)
        each = each.__cause__ or each.__context__
    return "\n".join([f"Kinemap {__version__} on {platform.platform()}", *lines])


def log_path() -> Path:
    return user_folder("logs") / "kinemap.log"


def log_error(error: BaseException) -> None:
    handler = RotatingFileHandler(log_path(), maxBytes=500_000, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handle(logging.makeLogRecord({"msg": describe(error)}))
    handler.close()
