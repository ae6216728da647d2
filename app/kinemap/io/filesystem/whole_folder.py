"""Making and deleting one of Kinemap's own folders, so that its name never stands for a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinemap.io.filesystem.drafts import draft_in


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """An empty private folder that replaces `folder` if the block ends well, or else is deleted."""
    with draft_in(folder.parent, private=True) as draft:
        yield draft.folder
        draft.set_aside(folder)
        draft.commit_folder(folder)


def delete_folder(folder: Path) -> None:
    with draft_in(folder.parent, private=True) as draft:
        draft.set_aside(folder)
