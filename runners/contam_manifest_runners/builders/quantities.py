"""Numbers that English states without digits, and digits that are not quantities."""

import re
from fractions import Fraction

from contam_manifest_runners.builders.arithmetic import NUMBER, number, numbers_in

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth"
NUMBER_WORDS = {word: value for value, word in enumerate(_CARDINALS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_PARTS = {word: value for value, word in enumerate(_ORDINALS.split(), 3)} | {"half": 2, "quarter": 4}

# A word, and the numbers that a solver may bring in because of it.
_CUES = {
    r"twice|doubl\w+|both|pairs?|couples?|halves|halved|halfway|second|twins?": "2",
    r"round.trip|back|other|parents": "2",
    r"thrice|tripl\w+": "3",
    r"quadrupl\w+": "4",
    r"dozens?": "12 6",
    r"hundreds?": "100",
    r"thousands?|kilo\w*|kg|km|ml|milli[lgm]\w+": "1000",
    r"millions?": "1000000",
    r"percent\w*|cents?|cm|centi\w+|century|penn\w+": "100 .01",
    r"minutes?|seconds|mins?": "60",
    r"hours?.*days?|days?.*hours?": "24",
    r"week\w*": "7",
    r"weekdays?|weekends?|monday.*friday": "5 2",
    r"week\w*.*month\w*|month\w*.*week\w*": "4",
    r"(week\w*.*(year|annual)\w*|(year|annual)\w*.*week\w*)": "52",
    r"(month\w*.*(year|annual)\w*|(year|annual)\w*.*month\w*)": "12",
    r"(da(ys?|ily).*(year|annual)\w*|(year|annual)\w*.*da(ys?|ily))": "365",
    r"da(ys?|ily).*month\w*|month\w*.*da(ys?|ily)|april|june|september|november": "30",
    r"january|march|july|august|october|december": "31",
    r"decades?": "10",
    r"inch\w*": "12",
    r"yards?": "3",
    r"ounces?": "16",
    r"quarts?|pints?": "2 4 8",
    r"quarters": "25 .25",
    r"dimes?": "10 .1",
    r"nickels?": "5 .05",
    r"legs|wheels|tires|feet|paws": "2 4",
    r"perimeter|square|rectang\w+": "2 4",
}
_CUE_PATTERNS = [(re.compile(rf"\b(?:{cue})\b", re.S), numbers_in(values)) for cue, values in _CUES.items()]
# The days in a week, a month and a year, the months in a year, and the hours in a day.
WHOLES = frozenset(map(Fraction, (7, 30, 365, 12, 24)))
_PERCENT = re.compile(rf"({NUMBER.pattern}) ?(?:%|percent)")
_FRACTION = re.compile(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})")
_COMPOUND = re.compile(rf"\b({_TENS.replace(' ', '|')})[- ]([a-z]+)")
# Clock times, ordinals, ranges, ratios, years, and digits that are part of a name.
_LABEL = re.compile(
    r"[0-9]{1,2}(?::[0-9]{1,2})+|[0-9]{1,2} ?(?:[ap]\.?m\b|o.clock)|[0-9]{1,4}(?:st|nd|rd|th)\b"
    r"|[0-9]{1,9} ?(?:-|to) ?[0-9]{1,9}|(?:in|of|since|year) (?:19|20)[0-9]{2}\b|[a-z#][0-9]{1,9}"
    r"|\b(?:grade|day|week|room|level|number|size) [0-9]{1,9}"
)
# Facts, which a twin could contradict and still be right, but not be as easy: legs, banknotes, conversions.
_MEASURE = (
    "(?:inch|foot|feet|yard|mile|[a-z]*meter|ounce|pound|ton|[a-z]*gram|cup|pint|quart|gallon|[a-z]*liter)"
)
_FACT = re.compile(
    r"[0-9]{1,9}[- ](?:legs|legged|wheels|sides|tentacles|fingers|toes|(?:dollar )?bills?)\b"
    rf"|[0-9][0-9.,]{{0,9}} {_MEASURE}e?s? (?:in|to|per) (?:an?|one|1|each|the) {_MEASURE}\b"
    rf"|\b(?:an?|one|1) {_MEASURE} (?:is|has|equals)(?: equal to)? [0-9][0-9.,]{{0,9}} {_MEASURE}"
)


def implied_numbers(question: str, solution: str) -> set[Fraction]:
    """Return the numbers that a solver can know without reading them as digits: "twice", 60 for an hour."""
    text = question.lower()
    implied = {Fraction(1)}
    for pattern, values in _CUE_PATTERNS:
        if pattern.search(f"{text}\n{solution.lower()}"):
            implied.update(values)
    if "%" in text:
        implied.update([Fraction(100), Fraction(1, 100)])
    shares = []
    for above, below in _FRACTION.findall(text):
        implied.update([Fraction(above), Fraction(below)])
        shares.append(Fraction(int(above), int(below)))
    for word in re.findall("[a-z]+", text):
        if word in NUMBER_WORDS:
            implied.add(Fraction(NUMBER_WORDS[word]))
        elif part := _PARTS.get(word.removesuffix("s")):
            implied.add(Fraction(part))
            shares.append(Fraction(1, part))
    implied.update(
        Fraction(NUMBER_WORDS[tens] + NUMBER_WORDS.get(ones, 0)) for tens, ones in _COMPOUND.findall(text)
    )
    return implied | {value for share in shares for value in (share, 1 - share, 1 + share)}


def percentages(question: str) -> set[Fraction]:
    return set(map(number, _PERCENT.findall(question)))


def forms_of(percentage: Fraction) -> list[Fraction]:
    """Return what a solver may write for 20%: 20, 80, 120, 0.2, 0.8 and 1.2."""
    return [value / scale for scale in (1, 100) for value in (percentage, 100 - percentage, 100 + percentage)]


def labelled_numbers(question: str) -> set[Fraction]:
    """Return the numbers that name something, such as a time or a place in a row, or state a fact."""
    text = question.lower()
    return {value for label in (*_LABEL.findall(text), *_FACT.findall(text)) for value in numbers_in(label)}
