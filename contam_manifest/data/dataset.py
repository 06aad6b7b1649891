"""A dataset as probes see it: canonical records that match their pin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass(frozen=True)
class Dataset:
    name: str
    records: Sequence[Record] = field(repr=False)
    # Restricted or private: no message may quote its text.
    closed: bool = False
    # Only a table has these: its columns in order, and its decoded text from the header on, with LF.
    columns: tuple[str, ...] | None = None
    text: str | None = field(default=None, repr=False)
    delimiter: str | None = None
    # The files that the records were read from, by relative POSIX path, as a bundle stores them.
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    # The owner's secret, for private data.
    secret: bytes | None = field(default=None, repr=False)
    # The file, folder or address that a user would open to find a record.
    origin: str = ""
    # Whether these are the very bytes that the pin's `sha256` names, and not only its records.
    same_bytes: bool = False

    def place(self, index: int) -> str:
        """Name a record for an error message, without quoting it."""
        where = f" ({self.origin})" if self.origin else ""
        return f"dataset '{self.name}'{where}, record {index + 1}"
