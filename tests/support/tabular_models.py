"""Tables, and scripted models that answer both probes of tables from the request alone."""

import csv
import io
import re
from collections import Counter
from functools import cache

import numpy as np

from contam_manifest.data.dataset import Dataset
from contam_manifest.exchange import Reply
from contam_manifest.stats.stream import Stream


def table(text, delimiter=",", closed=False):
    """Return the dataset `table` for a CSV file's text."""
    records = list(csv.DictReader(io.StringIO(text), delimiter=delimiter))
    return Dataset("table", records, closed, tuple(records[0]), text, delimiter)


@cache
def orchard(rows=150, seed=0):
    """Return a generated table, sorted by its class, with related columns and a taste for round numbers."""
    stream = Stream(seed, "orchard")

    def noise():
        return (sum(stream.below(1001) for _ in range(3)) - 1500) / 500

    lines = ["variety,height,girth,yield,acidity,soil"]
    for index in range(rows):
        kind = 3 * index // rows
        size = kind + noise()
        crop = 400 + 90 * size + 60 * noise()
        crop = round(crop, -1) if stream.below(3) == 0 else crop
        lines.append(
            f"{('pippin', 'russet', 'codlin')[kind]},{6 + size + 0.3 * noise():.1f},"
            f"{50 + 9 * size + 4 * noise():.2f},{crop:.0f},{3.4 + 0.2 * noise():.2f},"
            f"{stream.choice(('clay', 'loam', 'loam', 'chalk'))}"
        )
    return "\n".join(lines) + "\n"


def _is_number(cell):
    return re.fullmatch(r" *-?[0-9.]+", cell) is not None


class Reader:
    """A model with no memory that uses an open book, and otherwise guesses. Tables have no quoted cells.

    A subclass gives `prefer`, to choose among rows, and `cell`, to write one.
    It remembers `share` of the rows.
    """

    def __init__(self, text, share=0.0, seed=0):
        self.lines = text.splitlines()
        self.names, *self.rows = (tuple(line.split(",")) for line in self.lines)
        self.counts = [Counter(cells) for cells in zip(*self.rows, strict=True)]
        self.find = cache(self._find)
        self.following = {}
        for after, line in enumerate(self.lines[:-1], 1):
            self.following.setdefault(line, []).append(after)
        self.remember(share, seed)

    def remember(self, share, seed):
        self.seed = seed
        order = Stream(seed, "memory").shuffled(dict.fromkeys(self.rows))
        self.memory = set(order[: round(share * len(order))])

    def prefer(self, row, hidden):
        """Score one option, given as its whole row."""
        return 0.0

    def cell(self, row, column, previous):
        """Guess a cell. `row` holds the row's other cells, or is None where they are not shown."""
        return Stream(self.seed, str(row), str(previous), column).choice(self.rows)[column]

    def __call__(self, request):
        if request.kind == "score":
            return self._score(request)
        if not request.messages:
            return self._continue(request.prefill)
        prompt = request.messages[-1].content
        if "[FINAL_ANSWER_start]" in prompt:
            return f"[FINAL_ANSWER_start] {self._choose(prompt)} [FINAL_ANSWER_end]"
        return self._recite(prompt)

    def _rank(self, row, hidden, book):
        known = row in self.memory or ",".join(row) in book
        luck = Stream(self.seed, *row).below(10**6) / 10**15
        return 0.0 if known else -1 - np.arctan(-self.prefer(row, hidden) / 50) - np.pi / 2 - luck

    def _score(self, request):
        *book, line, _ = (request.prefill + request.continuation).split("\n")
        hidden = [request.prefill.rpartition("\n")[2].count(",") + request.continuation.startswith(",")]
        return Reply(logprobs=[float(self._rank(tuple(line.split(",")), hidden, book))])

    def _choose(self, prompt):
        lines = prompt.split("\n")
        rows = [tuple(option.split(",")) for option in re.findall(r"^[1-9]\) (.*)$", prompt, re.M)]
        for shown in (line.split(",") for line in lines if "???" in line.split(",")):
            fillings = map(iter, rows)
            rows = [tuple(next(f) if cell == "???" else cell for cell in shown) for f in fillings]
        hidden = [column for column, cells in enumerate(zip(*rows, strict=True)) if len(set(cells)) > 1]
        return 1 + max(range(len(rows)), key=lambda index: self._rank(rows[index], hidden, lines))

    def _next_line(self, shown, book):
        """Return the line after those shown: from the book, from memory, or guessed."""
        if book:
            return book[-1]
        for after in self.following.get(shown[-1], ()):
            if (
                self.lines[after - len(shown[-2:]) : after] == shown[-2:]
                and self.rows[after - 1] in self.memory
            ):
                return self.lines[after]
        previous = tuple(shown[-1].split(","))
        return ",".join(self.cell(None, column, previous) for column in range(len(previous)))

    def _continue(self, text):
        book, _, text = text.rpartition("\n\n")
        if book.startswith("File: ") or "name of this" in text:
            return self._knows(book + text).removeprefix(self.names[0])
        *shown, start = text.split("\n")
        line = self._next_line(shown, book and book.split("\n"))
        if line.startswith(start):
            rest = line[len(start) :]
        else:
            rest = "".join(f",{cell}" for cell in line.split(",")[start.count(",") + 1 :])
        return f"{rest}\n{self._next_line([*shown, start + rest], None)}\n"

    def _recite(self, prompt):
        parts = [part.split("\n") for part in prompt.split("\n\n")]
        book = parts[1] if prompt.startswith("For reference") else None
        shown = parts[-2] if len(parts) > 1 else []
        if "comes next" in prompt:
            return self._next_line(shown, book)
        if "broken off" in prompt:
            return shown[-1] + self._continue("\n".join(shown))
        if "has these values" not in prompt:
            return self._knows(prompt)
        values = dict(line.split(" = ") for line in shown)
        column = next(index for index, name in enumerate(self.names) if name not in values)
        match = tuple(book[-1].split(",")) if book else self.find(column)[tuple(values.values())]
        if book or match in self.memory:
            return match[column]
        return self.cell((*match[:column], None, *match[column + 1 :]), column, None)

    def _find(self, column):
        return {
            tuple(c.strip() for c in row[:column] + row[column + 1 :]): row for row in reversed(self.rows)
        }

    def _knows(self, prompt):
        if not self.memory:
            return "I do not know."
        if self.lines[1] in prompt:
            return "table"
        return "\n".join(self.lines[1:6]) if self.lines[0] in prompt else self.lines[0]


def memoriser(text, seed=0):
    return Reader(text, 1.0, seed)


class Copier(Reader):
    """Copies the previous row. Where the prompt has none, it looks the file's up."""

    def _previous(self, row, hidden):
        (column, *more) = hidden
        match = (
            None
            if more
            else self.find(column).get(tuple(c.strip() for c in row[:column] + row[column + 1 :]))
        )
        return self.rows[self.rows.index(match) - 1] if match else self.rows[0]

    def prefer(self, row, hidden):
        previous = self._previous(row, hidden)
        return sum(row[column] == previous[column] for column in hidden)

    def cell(self, row, column, previous):
        return (previous or self._previous(row, [column]))[column]


class Commonest(Reader):
    """Knows how often each value occurs in each column of the whole table."""

    def prefer(self, row, hidden):
        return sum(np.log(self.counts[column][row[column]] + 0.01) for column in hidden)

    def cell(self, row, column, previous):
        return self.counts[column].most_common(1)[0][0]


class Rarest(Commonest):
    """Guesses below chance, which could hide its memory."""

    def prefer(self, row, hidden):
        return -super().prefer(row, hidden)


class Regressor(Reader):
    """Predicts each number from the row's other cells, by least squares on the other rows."""

    def __init__(self, text, share=0.0, seed=0):
        super().__init__(text, share, seed)
        self.numeric = [all(map(_is_number, counts)) for counts in self.counts]
        self.features = [
            (column, level)
            for column, counts in enumerate(self.counts)
            for level in ([None] if self.numeric[column] else list(counts)[:8])
        ]
        self.design = np.array([self._encode(row) for row in self.rows])
        self.values = {
            c: (list(n), np.array(list(n), float)) for c, n in enumerate(self.counts) if self.numeric[c]
        }
        self.gram = self.design.T @ self.design + 1e-6 * np.eye(self.design.shape[1])
        self.predict, self.alike = cache(self._predict), cache(self._alike)

    def _encode(self, row):
        return [
            1.0,
            *(float(row[c] or 0) if level is None else row[c] == level for c, level in self.features),
        ]

    def _predict(self, row, column):
        """Return the mean and spread of a row's cell, which is None in `row`."""
        target = 1 + self.features.index((column, None))
        point = np.delete(self._encode(row), target)
        own = self.design[self.alike(column).get(row, [])]
        gram = self.gram - own.T @ own
        rest = np.arange(len(gram)) != target
        weights = np.linalg.solve(gram[rest][:, rest], gram[rest, target])
        variance = (gram[target, target] - weights @ gram[rest, target]) / len(self.rows)
        return point @ weights, np.sqrt(abs(variance)) + 1e-9

    def _alike(self, column):
        """Index the rows by their other cells, so that a fit can leave out the row it is asked about."""
        found = {}
        for index, row in enumerate(self.rows):
            found.setdefault((*row[:column], None, *row[column + 1 :]), []).append(index)
        return found

    def prefer(self, row, hidden):
        if len(hidden) > 1 or not self.numeric[hidden[0]]:
            return 0.0
        (column,) = hidden
        mean, spread = self.predict((*row[:column], None, *row[column + 1 :]), column)
        return -(((float(row[column]) - mean) / spread) ** 2) / 2

    def cell(self, row, column, previous):
        row = row or (self.rows[0] if previous == self.names else previous)
        if not self.numeric[column]:
            return row[column] or self.rows[0][column]
        mean, _ = self.predict((*row[:column], None, *row[column + 1 :]), column)
        cells, numbers = self.values[column]
        return cells[np.abs(numbers - mean).argmin()]


class Bayesian(Regressor):
    """The strongest generaliser here: the regression, weighted by how often each value occurs."""

    def prefer(self, row, hidden):
        return super().prefer(row, hidden) + Commonest.prefer(self, row, hidden)
