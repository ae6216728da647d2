"""A key image in a rectangle."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from kinemap.drawing.primitives.canvas import saved
from kinemap.imaging.case.key_images import KeyImage


def draw_key_image(painter: QPainter, rect: QRectF, key: KeyImage) -> None:
    """Draw it whole and at its own aspect, on black."""
    image = QImage.fromData(key.png)
    target = QRectF(rect)
    target.setSize(image.size().toSizeF().scaled(rect.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(rect.center())
    with saved(painter):
        painter.fillRect(rect, QColor("black"))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(target, image)
