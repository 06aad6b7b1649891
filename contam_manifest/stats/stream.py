"""Seeded randomness that is the same everywhere and for ever (spec/verdicts.md)."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Stream:
    """The SHAKE-256 output for a seed and a label. A secret can stand in for the seed."""

    def __init__(self, seed: int | bytes, *label: str | int) -> None:
        self._shake = hashlib.shake_256()
        for part in ("contam-manifest/v1", seed, *label):
            encoded = part if isinstance(part, bytes) else str(part).encode()
            self._shake.update(len(encoded).to_bytes(8, "big") + encoded)
        self._output = b""
        self._used = 0

    def read(self, size: int) -> bytes:
        start, self._used = self._used, self._used + size
        if self._used > len(self._output):
            # hashlib squeezes from the start each time; doubling keeps that linear.
            self._output = self._shake.digest(max(self._used, 2 * len(self._output), 64))
        return self._output[start : self._used]

    def below(self, bound: int) -> int:
        """Return a uniform integer from 0 to bound - 1."""
        if not 0 < bound <= 2**64:
            raise ValueError(f"expected a bound from 1 to 2^64, got {bound}")
        limit = 2**64 - 2**64 % bound
        while (word := int.from_bytes(self.read(8), "big")) >= limit:
            pass
        return word % bound

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Return the items in a uniform order (Fisher-Yates, from the front)."""
        result = list(items)
        for index in range(len(result) - 1):
            other = index + self.below(len(result) - index)
            result[index], result[other] = result[other], result[index]
        return result
