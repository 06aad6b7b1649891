"""The numbers in a text, and exact arithmetic on calculator annotations. Nothing is passed to `eval`."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

NUMBER = re.compile(r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,6}(?![0-9])|[0-9]{1,24})(?:\.[0-9]{1,24})?|\.[0-9]{1,24}")
_EXPRESSION = re.compile(r"[-+*/() .0-9]{1,200}")
_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MOST_PLACES = 6
# "a 6-mile walk", but "an 8-mile walk". A capital A may be a name, as in "plan A 8".
_ARTICLE = re.compile(r"((?<= )a|(?:^|(?<=\. ))A)n?(?= \$?([0-9]+))")
_VOWEL_SOUND = re.compile(r"8|1[18](?:[0-9]{3})*$")

# What each of a problem's numbers becomes. A number that is left out stays.
Changes = Mapping[Fraction, Fraction]


@dataclass(frozen=True)
class Operation:
    operator: type[ast.operator]
    left: "Term"
    right: "Term"


Term = Fraction | Operation


def number(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))


def numbers_in(text: str) -> list[Fraction]:
    return [number(found) for found in NUMBER.findall(text)]


def parse(expression: str) -> Term | None:
    """Return an expression in numbers, brackets and the four operations, or None for anything else."""
    if not _EXPRESSION.fullmatch(expression):
        return None
    # Numbers become names, so that none passes through a float.
    values = numbers_in(expression)
    slots = iter(range(len(values)))

    def term(node: ast.expr) -> Term:
        if isinstance(node, ast.Name):
            return values[int(node.id[1:])]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd):
            return term(node.operand)
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return Operation(type(node.op), term(node.left), term(node.right))
        raise SyntaxError

    try:
        return term(
            ast.parse(NUMBER.sub(lambda _: f" n{next(slots)} ", expression).strip(), mode="eval").body
        )
    except SyntaxError:
        return None


def evaluate(term: Term, changes: Changes) -> Fraction:
    """Raises ZeroDivisionError."""
    if not isinstance(term, Operation):
        return changes.get(term, term)
    value: Fraction = _OPERATORS[term.operator](evaluate(term.left, changes), evaluate(term.right, changes))
    return value


def parts(term: Term) -> list[Term]:
    """Return a term and all the terms inside it."""
    return [term, *parts(term.left), *parts(term.right)] if isinstance(term, Operation) else [term]


def operands(term: Term) -> list[Fraction]:
    return [part for part in parts(term) if isinstance(part, Fraction)]


def addends(term: Term) -> int:
    if isinstance(term, Operation) and term.operator is ast.Add:
        return addends(term.left) + addends(term.right)
    return 1


def places(value: Fraction) -> int | None:
    """Return how many decimal places write the value exactly, or None if a few do not."""
    return next((count for count in range(_MOST_PLACES + 1) if 10**count % value.denominator == 0), None)


def with_changes(text: str, changes: Changes) -> str:
    """Write each changed number in the style of the one that it replaces."""

    def rewrite(match: re.Match[str]) -> str:
        old = number(match[0])
        new = changes.get(old, old)
        if new == old:
            return match[0]
        shown = max(len(match[0].partition(".")[2]), places(new) or 0)
        written = f"{Decimal(new.numerator) / new.denominator:{',' if ',' in match[0] else ''}.{shown}f}"
        return written.removeprefix("0") if match[0].startswith(".") else written

    changed = NUMBER.sub(rewrite, text)
    return _ARTICLE.sub(lambda match: match[1] + ("n" if _VOWEL_SOUND.match(match[2]) else ""), changed)
