"""What every result offers: a table to print, convert, save and plot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from surebits.support.messages import require


class Result(ABC):
    """Base of the frozen result dataclasses, which declare ``repr=False``."""

    notes: tuple[str, ...]  # what was binned, dropped or flagged, in plain sentences

    @property
    @abstractmethod
    def title(self) -> str:
        """One line that says what the table holds, with its unit."""

    @abstractmethod
    def to_dict(self) -> Mapping[str, Sequence[Any] | np.ndarray]:
        """The table, as columns by name."""

    def to_arrow(self) -> pa.Table:
        """The table in Arrow."""
        return pa.table(dict(self.to_dict()))

    def to_pandas(self) -> Any:
        """The table as a pandas frame."""
        return require("pandas", "pandas").DataFrame(self.to_dict())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)
