"""What every reader yields: canonical records with their leaf data, some hundreds at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from contam_manifest.data.canonical import canonical_bytes, canonical_record, leaves_if_canonical
from contam_manifest.data.dataset import Record
from contam_manifest.data.limits import Unreadable

_MOST_RECORDS = 256
_MOST_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Batch:
    records: list[Record]
    leaves: list[bytes]


def batch_of(values: list[Any], lines: Sequence[int], *, escape: bool = True) -> Batch:
    """Make values canonical. `lines` says where each is, for errors."""
    if leaves := leaves_if_canonical(values):
        return Batch(values, leaves)
    records = []
    for value, line in zip(values, lines, strict=True):
        try:
            records.append(canonical_record(value, escape=escape))
        except Unreadable as fault:
            raise fault.at(line) from None
    return Batch(records, [canonical_bytes(record) for record in records])


def in_batches(entries: Iterable[tuple[Any, int, int]]) -> Iterator[Batch]:
    """Group values, each given with its line and the length of its text."""
    values, lines, characters = [], [], 0
    for value, line, length in entries:
        values.append(value)
        lines.append(line)
        characters += length
        if len(values) == _MOST_RECORDS or characters > _MOST_CHARACTERS:
            yield batch_of(values, lines)
            values, lines, characters = [], [], 0
    yield batch_of(values, lines)
