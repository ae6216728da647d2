"""An X server of our own, whose pixels can be read."""

import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shell import need_debian_packages

WIDTH, HEIGHT = 1600, 1000


@dataclass(frozen=True)
class Screen:
    display: str
    memory: Path

    def row(self, y):
        """(red, green, blue) of each pixel. The file ends with them, as BGRX."""
        with self.memory.open("rb") as file:
            file.seek(4 * WIDTH * (y - HEIGHT), 2)
            row = file.read(4 * WIDTH)
        return list(zip(row[2::4], row[1::4], row[0::4], strict=True))

    def find(self, wanted):
        """(x, y) of the pixels whose colour passes a test, on every other row."""
        rows = ((y, self.row(y)) for y in range(0, HEIGHT, 2))
        return [(x, y) for y, row in rows for x, colour in enumerate(row) if wanted(*colour)]

    def save(self, path):
        pixels = bytes(part for y in range(HEIGHT) for colour in self.row(y) for part in colour)
        path.write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + pixels)


@contextmanager
def virtual_screen():
    need_debian_packages("xvfb")
    with tempfile.TemporaryDirectory() as folder:
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor"]
        command += ["-fbdir", folder, "-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                yield Screen(f":{int(server.stdout.readline())}", Path(folder, "Xvfb_screen0"))
            finally:
                server.terminate()
