"""Progress and warnings, in Python's own ways."""

import multiprocessing
import shutil
import sys
import warnings
from pathlib import Path
from types import FrameType

PACKAGE = str(Path(__file__).parent)
NOTEBOOK_WIDTH = 100


def warn(text: str) -> None:
    """Warns at the line that called into the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(PACKAGE):
        level += 1
        frame = frame.f_back
    warnings.warn(text.removeprefix("Warning: "), UserWarning, stacklevel=level)


def _redrawable_width() -> int:
    if type(sys.stderr).__module__.startswith("ipykernel"):
        return NOTEBOOK_WIDTH
    return shutil.get_terminal_size().columns if sys.stderr is not None and sys.stderr.isatty() else 0


class Display:
    """Where training writes. With `verbose` None, it shows progress only if somebody is watching."""

    def __init__(self, verbose: bool | None) -> None:
        self.width = _redrawable_width()
        is_watched = self.width > 0 and multiprocessing.parent_process() is None
        self.shows_progress = is_watched if verbose is None else bool(verbose)

    def print(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def warn(self, text: str) -> None:
        warn(text)

    def redraw(self, line: str) -> None:
        # A notebook knows no code that clears a line.
        print(f"\r{line:<{self.width - 1}}", end="" if line else "\r", file=sys.stderr, flush=True)
