"""Regrets computed once, to look up, save and share."""

from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import ArrayLike

from surebits._kernels.compiler import readonly
from surebits._kernels.special.elementwise import each_look_up
from surebits._kernels.special.regret import regret_table
from surebits.special.arguments import checked_counts, elementwise
from surebits.support.messages import check_choice, check_whole
from surebits.support.output import PathLike, whole_file

MAX_ENTRIES = 2**27  # a GiB
CSV_HEADER = "r,n,bits"


class RegretTable:
    """`log2_regret(r, n)` in bits, held for every whole `r ≤ max_r` and `n ≤ max_n`.

    `table(r, n)` and `table[r, n]` take what `log2_regret` takes, and compute what the table does
    not hold. `values` is the read-only array, indexed by `r` and `n`.

    >>> table = RegretTable(max_r=4, max_n=100)
    >>> table(4, 1), table(1024, 1), table.values.shape
    (2.0, 10.0, (5, 101))
    """

    values: np.ndarray

    def __init__(self, max_r: int, max_n: int) -> None:
        max_r, max_n = check_whole("max_r", max_r, 1), check_whole("max_n", max_n, 0)
        if (entries := (max_r + 1) * (max_n + 1)) > MAX_ENTRIES:
            raise ValueError(
                f"A table of {entries:,} entries is too large (the limit is {MAX_ENTRIES:,}). "
                "Lower max_r or max_n: values outside the table are computed."
            )
        self.values = readonly(regret_table(max_r, max_n))

    @property
    def max_r(self) -> int:
        """The most states held."""
        return self.values.shape[0] - 1

    @property
    def max_n(self) -> int:
        """The most rows held."""
        return self.values.shape[1] - 1

    def __repr__(self) -> str:
        return f"RegretTable(max_r={self.max_r}, max_n={self.max_n})"

    def __call__(self, r: ArrayLike, n: ArrayLike) -> Any:
        return elementwise(partial(each_look_up, self.values), *checked_counts(r=r, n=n))

    def __getitem__(self, r_and_n: tuple[ArrayLike, ArrayLike]) -> Any:
        return self(*r_and_n)

    def write(self, path: PathLike) -> None:
        """Save every digit as `.npy`, as `.csv` with columns `r,n,bits`, or as a C header `.h`."""
        writers = {".npy": self._write_npy, ".csv": self._write_csv, ".h": self._write_header}
        writers[".hpp"] = writers[".h"]
        check_choice("file type", suffix := Path(path).suffix.lower(), writers)
        with whole_file(path) as stream:
            writers[suffix](stream)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Load a `.npy` or `.csv` file that `write` saved."""
        check_choice("file type to read", suffix := Path(path).suffix.lower(), (".npy", ".csv"))
        table = cls.__new__(cls)
        try:
            values = np.lib.format.open_memmap(path, "r") if suffix == ".npy" else _read_csv(path)
            table.values = readonly(np.array(values, np.float64))
            _check_values(table.values)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{str(path)!r} is not a regret table: {error}") from error
        return table

    def _write_npy(self, stream: BinaryIO) -> None:
        np.save(stream, self.values)

    def _write_csv(self, stream: BinaryIO) -> None:
        stream.write(f"{CSV_HEADER}\n".encode())
        for r, row in enumerate(self.values[1:], 1):
            stream.writelines(f"{r},{n},{bits!r}\n".encode() for n, bits in enumerate(row.tolist()))

    def _write_header(self, stream: BinaryIO) -> None:
        stream.write(
            "/* log2_regret[r][n]: the parametric complexity, in bits, of n rows in r states. */\n"
            "#ifndef LOG2_REGRET_H\n#define LOG2_REGRET_H\n\n"
            f"#define LOG2_REGRET_MAX_R {self.max_r}\n#define LOG2_REGRET_MAX_N {self.max_n}\n\n"
            f"static const double log2_regret[{self.max_r + 1}][{self.max_n + 1}] = {{\n".encode()
        )
        for row in self.values:
            numbers = list(map(repr, row.tolist()))
            lines = (", ".join(numbers[start : start + 4]) for start in range(0, len(row), 4))
            stream.write(("  {" + ",\n   ".join(lines) + "},\n").encode())
        stream.write(b"};\n\n#endif\n")


def _read_csv(path: PathLike) -> np.ndarray:
    with open(path, encoding="utf-8-sig") as lines:
        if lines.readline().strip() != CSV_HEADER:
            raise ValueError(f"its first line is not {CSV_HEADER}.")
        r, n, bits = np.loadtxt(lines, delimiter=",", ndmin=2, unpack=True)
    width = max(1, int(np.count_nonzero(r == 1)))
    if len(r) % width or not np.array_equal(np.divmod(np.arange(len(r)), width), (r - 1, n)):
        raise ValueError("it does not list every r from 1 and n from 0, in order.")
    return np.append(np.zeros(width), bits).reshape(-1, width)


def _check_values(values: np.ndarray) -> None:
    if values.ndim != 2 or len(values) < 2 or not values.size:
        raise ValueError(f"its shape is {values.shape}.")
    # Checking takes as long as computing, but a damaged table would give wrong scores for good.
    true = RegretTable(values.shape[0] - 1, values.shape[1] - 1).values
    if len(wrong := np.argwhere(~np.isclose(values, true, rtol=1e-11, atol=0))):
        raise ValueError("its value for r = {}, n = {} is wrong.".format(*wrong[0]))
