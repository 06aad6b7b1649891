"""A delimited file's rows and cells as they are written, quotes and all."""

import re
from collections.abc import Iterator

from contam_manifest.data.dataset import Dataset
from contam_manifest.errors import InputError
from contam_manifest.probes.fields import SPACE
from contam_manifest.probes.tabular.table import Cells

LONGEST_ANSWER = 400


def asked_part(line: str) -> str:
    """Return as much of a row as is asked for: through its first line end, and of bounded length."""
    return (line.partition("\n")[0] + "\n")[:LONGEST_ANSWER]


def written_rows(text: str, delimiter: str) -> Iterator[Cells]:
    """Split text at the delimiters and line ends that are outside quotes."""
    if '"' not in text:
        yield from (tuple(line.split(delimiter)) for line in text.split("\n"))
        return
    # A quote that never closes takes the rest of the text, which keeps this linear.
    cell = re.compile(rf'((?:"(?:[^"]++|"")*+"?+)?+[^{re.escape(delimiter)}\n]*+)(.?)', re.DOTALL)
    cells: list[str] = []
    for match in cell.finditer(text):
        cells.append(match[1])
        if match[2] != delimiter:
            yield tuple(cells)
            cells = []
        if not match[2]:
            return


def lines_of(dataset: Dataset) -> list[Cells]:
    """Return the header and then each record, as written. Empty rows are left out."""
    if dataset.text is None or dataset.delimiter is None or dataset.columns is None:
        raise InputError(
            f"tabular-recall works on a file's own text, and dataset '{dataset.name}' is not one CSV or TSV "
            "file. Point it at the file as it was published, or use tabular-choice."
        )
    rows = written_rows(dataset.text, dataset.delimiter)
    lines = [row for row in rows if any(cell.strip(SPACE) not in ("", '""') for cell in row)]
    if len(lines) != len(dataset.records) + 1 or any(len(line) != len(dataset.columns) for line in lines):
        raise InputError(
            f"the lines of dataset '{dataset.name}' are not one header and then one line for each record, "
            "so tabular-recall cannot use its text. Use tabular-choice."
        )
    return lines
