"""Bounded memory for what is derived from evaluations, which never change once they have ended."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from maskboard.app.kit.backend import Backend

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Keeps the `size` most recently used values. Each backend has its own, as row ids differ."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: WeakKeyDictionary[Backend, LRUCache[K, V]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def get_many(
        self, backend: Backend, keys: Iterable[K], compute: Callable[[list[K]], Mapping[K, V]]
    ) -> dict[K, V]:
        """`compute` is called at most once, with all the keys that are not known."""
        wanted = list(keys)
        with self._lock:
            kept = self._kept.setdefault(backend, LRUCache(self._size))
            values = {key: kept[key] for key in wanted if key in kept}
        if unknown := [key for key in wanted if key not in values]:
            values |= compute(unknown)
        with self._lock:
            kept.update(values)
        return values

    def get(self, backend: Backend, key: K, compute: Callable[[], V]) -> V:
        return self.get_many(backend, [key], lambda _: {key: compute()})[key]

    def forget(self, backend: Backend, key: K) -> None:
        with self._lock:
            if backend in self._kept:
                self._kept[backend].pop(key, None)
