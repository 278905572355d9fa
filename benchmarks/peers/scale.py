"""The Python peer of the scale suite, and the writer of its file."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fit import coefficients, glum_fit
from task import Floats, Peer, Task


def write_parquet(task: Task) -> Peer:
    """Write the columns with pyarrow's defaults."""
    names = ["y", *(f"x{j + 1}" for j in range(task.numeric))]
    pq.write_table(pa.table([task.y(), *task.x().T], names), task.folder / "data.parquet")
    for column in task.folder.glob("*.bin"):
        column.unlink()
    return Peer({}, np.asarray)


def as_matrix(table: Any) -> Floats:
    """Copy each value once, on all cores, into the order that glum is fastest on."""
    matrix = np.empty(table.shape, order="F")

    def copy(j: int) -> None:
        np.concatenate([chunk.to_numpy() for chunk in table.column(j).chunks], out=matrix[:, j])

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(copy, range(table.num_columns)))
    return matrix


def parquet_glum(task: Task) -> Peer:
    fit = glum_fit(task)

    def from_file(tol: float) -> Any:
        matrix = as_matrix(pq.ParquetFile(task.folder / "data.parquet", memory_map=True).read())
        return fit(matrix[:, 0], matrix[:, 1:], tol)

    return Peer({"Fortran order": from_file}, coefficients)
