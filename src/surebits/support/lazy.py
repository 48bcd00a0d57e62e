"""Values that cost nothing until they are asked for."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

V = TypeVar("V")


class cached(cached_property[V]):
    """Without Python 3.11's lock, which lets only one thread at a time work on any instance."""

    def __get__(self, instance: Any, owner: type | None = None) -> V:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self.attrname, self.func(instance))


class Lazy(Mapping[str, V]):
    """Each name's value is the one that is ``known``, or else is made once.

    >>> dict(Lazy(["a", "b"], str.upper, {"a": "given"}))
    {'a': 'given', 'b': 'B'}
    """

    def __init__(
        self, names: Collection[str], make: Callable[[str], V], known: Mapping[str, V]
    ) -> None:
        self._names, self._make, self._known = dict.fromkeys(names), make, dict(known)

    def __getitem__(self, name: str) -> V:
        if name not in self._names:
            raise KeyError(name)
        if name in self._known:
            return self._known[name]
        return self._known.setdefault(name, self._make(name))  # of two threads, the first wins

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
