"""The array type that every layer passes on, and a base for bundles of arrays."""

from typing import Any, Self

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]


class Parallel:
    """A dataclass whose arrays all have the same leading axes, so that they can be indexed together."""

    def __getitem__(self, index: Any) -> Self:
        fields = self.__dataclass_fields__  # type: ignore[attr-defined]
        values = [getattr(self, name) for name in fields]
        return type(self)(*[x[index] if isinstance(x, (np.ndarray, Parallel)) else x for x in values])
