"""What a suite's functions take and return."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Task:
    """A model and its data, as the harness wrote them."""

    def __init__(self, folder: Path) -> None:
        lines = (folder / "task.txt").read_text().splitlines()
        fields = dict(line.split(": ") for line in lines)
        self.folder = folder
        self.family, self.link = fields["family"], fields["link"]
        self.parameter = float(fields["parameter"])
        self.rows = int(fields["rows"])
        self.numeric, self.factors = int(fields["numeric"]), int(fields["factors"])

    def y(self) -> Floats:
        return np.fromfile(self.folder / "y.bin", "<f8")

    def x(self) -> Floats:
        """Return the numeric columns, in Fortran order."""
        x = np.empty((self.rows, self.numeric), order="F")
        for j in range(self.numeric):
            x[:, j] = np.fromfile(self.folder / f"x{j + 1}.bin", "<f8")
        return x

    def codes(self) -> list[NDArray[np.int32]]:
        """Return the level of each row, from 0, for each factor."""
        paths = (self.folder / f"f{j + 1}.bin" for j in range(self.factors))
        return [np.fromfile(path, "<i4") for path in paths]


@dataclass
class Peer:
    """Variants take a tolerance and are timed. answer turns a result into the vector to compare."""

    variants: dict[str, Callable[[float], Any]]
    answer: Callable[[Any], Floats]
    try_fewer_threads: bool = True
