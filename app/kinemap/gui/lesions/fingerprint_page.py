"""The page with the fingerprint of the lesion in hand, and of one to compare it with."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout

from kinemap.drawing import fingerprint
from kinemap.drawing.canvas import Align, draw_text
from kinemap.drawing.theme import SCREEN
from kinemap.drawing.tiles import case_tiles
from kinemap.gui.lesions.editor import Editor
from kinemap.gui.lesions.files import Files
from kinemap.gui.lesions.rows import Page, narrow_choice, row_of
from kinemap.gui.widgets import Canvas, plain_label

_TITLE = 18


class _Prints(Canvas):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.setMinimumHeight(200)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        case = self._editor.case
        key = (case and (case.training, case.colouring), *self._editor.printed)
        picture = self.picture(key, self._draw)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, picture)

    def _draw(self, painter: QPainter) -> None:
        """Two go side by side or one above the other, whichever makes them larger."""
        painter.fillRect(self.rect(), QColor(SCREEN.background))
        case, prints = self._editor.case, self._editor.fingerprints()
        if case is None or not prints:
            return
        tiles, largest = case_tiles(case), max(float(each.shares.max()) for each in prints)
        across = min(self.width() / len(prints), self.height() - _TITLE)
        down = min(self.width(), self.height() / len(prints) - _TITLE)
        side, stacked = max(across, down), down > across
        title = QRectF(0, 0, self.width() / (1 if stacked else len(prints)), _TITLE)
        for each, tint in zip(prints, fingerprint.SCREEN_TINTS, strict=False):
            draw_text(painter, title, each.name, tint, Align.AlignCenter, bold=True)
            panel = QRectF(title.left(), title.bottom(), title.width(), side)
            fingerprint.draw_fingerprint(painter, panel, tiles, each, SCREEN, tint, largest)
            title.translate(*((0, side + _TITLE) if stacked else (title.width(), 0)))


class FingerprintPage(Page):
    def __init__(self, editor: Editor, files: Files) -> None:
        super().__init__(editor)
        self.other = narrow_choice()
        self.other.currentIndexChanged.connect(self.by_user(self._compare))
        self.picture, self.words = _Prints(editor), plain_label(wrap=True, muted=True)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 6, 0, 0)
        column.addWidget(row_of(self.other, self.action("Export…", files.export_fingerprint)))
        column.addWidget(self.words)
        column.addWidget(self.picture, 1)

    def fill(self) -> None:
        editor, prints = self.editor, self.editor.fingerprints()
        self.other.clear()
        self.other.addItems(
            ["No comparison", *(f"Compare with {each.name}" for each in editor.lesions)]
        )
        self.other.setCurrentIndex(0 if editor.compared is None else editor.compared + 1)
        words = "Choose a lesion to see how its voxels spread over the lattice."
        if len(prints) == 1:
            words = f"{fingerprint.summary(prints[0])}. Discs and bars are their shares."
        elif prints:
            words = (
                f"They overlap by {prints[0].overlap(prints[1]):.0%}. Discs and bars are shares."
            )
        self.words.setText(words)
        self.picture.update()

    def _compare(self) -> None:
        index = self.other.currentIndex()
        self.editor.compare_with(index - 1 if index else None)
