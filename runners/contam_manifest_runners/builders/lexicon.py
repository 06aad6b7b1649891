"""English words that can stand for one another in some context. A masked model decides where.

A masked model alone finds "sells" as likely as "buys", and "hours" as "days". So it may only choose within
these groups, which hold no opposites, units, numbers, pronouns or negations.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

_VERBS = """
buy purchase, need require, get receive obtain, get acquire, make earn, make create produce,
build construct, have own possess, hold contain, want wish, want desire, plan intend, plan aim,
decide choose opt, choose select, choose pick, start begin, start commence, finish complete, end finish,
eat consume, use utilize, use employ, collect gather, keep retain, stay remain, stop cease halt,
try attempt, help assist aid, show display, show demonstrate, show indicate, find discover, find locate,
find determine, calculate compute determine, notice observe, notice see, notice note, realize notice,
learn discover, tell inform, say state, answer reply, reply respond, think believe, assume suppose presume,
like enjoy, like love, fix repair, give hand, give provide, provide supply, put place, put set,
split divide, divide separate, share split, share distribute, mix combine, mix blend, join connect,
join link, cut slice, cut chop, clean wash, cook prepare, make prepare, make bake, throw toss,
jump leap hop, shout yell, talk speak, close shut, carry transport, carry haul, go travel, go head,
travel cover, arrive come, leave depart, return revert, live reside, hire employ recruit, organize arrange,
host hold, visit tour, watch view, check inspect, check verify, check examine, change alter modify,
replace substitute, swap exchange trade, remove eliminate, remove delete, increase rise, increase raise,
increase grow, increase boost, decrease reduce, decrease drop, decrease fall decline, reduce lower,
reduce cut, improve enhance, allow permit, allow enable, happen occur, seem appear, include contain,
include comprise, suggest propose, suggest imply, explain clarify, describe depict, describe characterize,
represent denote, affect influence, affect impact, prevent block, protect shield, support back,
reach attain, achieve accomplish, achieve attain, gain obtain, perform conduct, do perform, manage handle,
run manage, save store, keep maintain, keep store, grab take, win secure, defeat beat, hurt injure,
hide conceal, hurry rush, damage harm, destroy ruin, search hunt, search look, ask request,
expect anticipate, predict forecast, estimate reckon, record log, track monitor, count tally, study examine,
study analyze, create generate, produce generate, produce yield, produce manufacture, convert transform,
sort order, argue contend, claim assert, admit acknowledge, reveal disclose, announce declare,
vanish disappear, hold accommodate, hold fit, practice train, send ship, send mail, hike trek, paint color,
donate contribute, pay spend, have contain, want plan intend, want hope, get earn, give offer
"""
_NOUNS = """
kid child, mom mother, dad father, grandma grandmother, grandpa grandfather, friend pal buddy,
friend companion, student pupil, teacher instructor, class course, test exam, test quiz, lesson session,
homework coursework, customer client, customer shopper, customer patron, worker employee, worker laborer,
guest visitor, boss manager, coworker colleague, person individual, doctor physician, lawyer attorney,
author writer, owner proprietor, store shop, company firm business, factory plant, house home,
apartment flat, garden yard, town city, road street, path trail, road route, forest wood, ocean sea,
country nation, area region, place location spot, car vehicle automobile, bike bicycle, plane airplane,
boat ship vessel, trip journey, amount number, vacation holiday, movie film, picture photo photograph,
picture image, phone telephone, show program, song tune, story tale, game match, contest competition,
party celebration, gift present, prize award, prize reward, rabbit bunny, couch sofa, rock stone,
trash garbage, gas gasoline, box carton, box crate, bag sack, pack package packet, pile stack heap,
bucket pail, group bunch, piece bit, part portion section, item article, thing item object, type kind sort,
type variety, price cost, fee charge, money cash, salary wage, salary pay, income earning, expense cost,
amount quantity, amount sum, rest remainder, average mean, speed pace, speed velocity, job task, chore task,
goal target aim, start beginning, end finish, result outcome, mistake error, answer response reply,
question query, problem issue, method technique, method approach, way manner, idea notion concept,
choice option, chance probability likelihood, reason cause, effect impact, example instance,
purpose objective, feature characteristic trait, rule regulation, illness disease sickness,
medicine medication drug, advantage benefit, danger hazard, leader chief, statement assertion, study survey
"""
_OTHERS = """
each every, each apiece, if when, if assuming supposing, if provided, since because, since as,
while whereas, while whilst, but however, but yet, although though, so thus therefore hence,
also additionally, also too, also likewise, then next, then later, then afterwards afterward subsequently,
now currently presently, initially originally, initially first, finally lastly,
finally eventually ultimately, only just, only merely, altogether overall combined, altogether together,
together combined collectively, total overall, total combined, total altogether, left remaining,
remaining leftover, remaining other, about around approximately roughly, almost nearly, exactly precisely,
equally evenly, usually normally typically generally, often frequently, sometimes occasionally,
always invariably, quickly rapidly swiftly, faster quicker, recently lately,
mostly mainly largely primarily, very really extremely, completely fully entirely totally, maybe perhaps,
probably likely, especially particularly, clearly obviously, immediately instantly, unfortunately sadly,
big large, bigger larger, biggest largest, huge enormous massive giant, small little, small tiny, tall high,
fast quick rapid, whole entire, whole full, extra additional, extra spare, more additional, more further,
different various, different separate distinct, several multiple, many numerous, next following, last final,
last previous, previous prior preceding, initial original, initial starting, current present,
regular normal standard ordinary, regular usual typical, main primary principal chief,
important significant, certain particular specific, local nearby neighborhood, enough sufficient,
necessary required needed, correct right, wrong incorrect, hard difficult tough, easy simple,
happy glad pleased, sad unhappy, sick ill, angry mad, afraid scared frightened, tired exhausted weary,
smart clever intelligent, rich wealthy, beautiful lovely pretty, delicious tasty, famous renowned,
expensive costly pricey, cheap inexpensive, broken damaged, rotten spoiled, strange odd weird, empty vacant,
annual yearly, maximum max, minimum min, constant steady, favorite preferred, upcoming forthcoming,
common widespread, crucial vital essential, greater larger, greater higher, greatest largest, older elder,
oldest eldest, named called, among amongst, among between, toward towards, until till, on upon, in inside,
in during, in into, below under beneath, over above, during throughout, after following, besides alongside,
through via, that which, these those, someone somebody, everyone everybody, anyone anybody, will would,
can could, may might, must should, at in, at for, on onto, some several, later afterwards
"""
# The past and the past participle.
_IRREGULAR_VERBS = """
buy bought bought, get got gotten, make made made, build built built, have had had, hold held held,
choose chose chosen, begin began begun, eat ate eaten, keep kept kept, show showed shown, find found found,
see saw seen, tell told told, say said said, think thought thought, give gave given, put put put,
set set set, split split split, cut cut cut, throw threw thrown, speak spoke spoken, shut shut shut,
go went gone, come came come, leave left left, rise rose risen, grow grew grown, fall fell fallen,
do did done, run ran run, take took taken, win won won, beat beat beaten, hurt hurt hurt, hide hid hidden,
send sent sent, fit fit fit
"""
# "Twice a week" is "twice per week", but "a box" is not "per box".
_PERIODS = ("minute", "hour", "day", "night", "week", "month", "year")
_IRREGULAR_WITH_S = {"have": "has", "go": "goes", "do": "does", "child": "children", "person": "people"}
_DOUBLING = """
get plan begin stop put set split cut chop hop shut swap drop permit occur run grab win log admit fit ship
"""


class Lexicon:
    def __init__(self, further: Iterable[Sequence[str]] = ()) -> None:
        """`further` groups are taken to name things."""
        names = [*_inflected_nouns(), *further]
        # A thing that is renamed must be renamed throughout, and not after another thing in the text.
        self.names = frozenset(word for group in names for word in group)
        self._others: dict[str, set[str]] = defaultdict(set)
        for group in [*names, *_inflected_verbs(), *_groups(_OTHERS)]:
            for word in group:
                self._others[word].update(group)

    def others(self, before: str, word: str, after: str) -> tuple[str, ...]:
        """Return what might stand for a word between these neighbours."""
        group = self._others.get(word, set())
        if after in _PERIODS and word in (
            rates := {"an" if after == "hour" else "a", "each", "every", "per"}
        ):
            group = rates
        elif before == "in" and word in ("all", "total"):
            group = {"all", "total"}
        elif word == "in" and after in ("all", "total"):
            group = set()
        return tuple(sorted(group - {word}))


def _groups(table: str) -> list[list[str]]:
    return [group.split() for group in table.split(",")]


def _inflected_nouns() -> Iterator[Sequence[str]]:
    for group in _groups(_NOUNS):
        yield group
        yield [_with_s(noun) for noun in group]


def _inflected_verbs() -> Iterator[Sequence[str]]:
    irregular = {verb: forms for verb, *forms in _groups(_IRREGULAR_VERBS)}
    for group in _groups(_VERBS):
        forms = [
            (verb, _with_s(verb), _suffixed(verb, "ing"), *irregular.get(verb, [_suffixed(verb, "ed")] * 2))
            for verb in group
        ]
        yield from zip(*forms, strict=True)


def _with_s(word: str) -> str:
    if word in _IRREGULAR_WITH_S:
        return _IRREGULAR_WITH_S[word]
    return (
        _suffixed(word, "es") if word.endswith(("s", "x", "z", "ch", "sh")) or _soft_y(word) else f"{word}s"
    )


def _soft_y(word: str) -> bool:
    return word.endswith("y") and word[-2] not in "aeiou"


def _suffixed(word: str, suffix: str) -> str:
    if word in _DOUBLING.split():
        return word + word[-1] + suffix
    if _soft_y(word) and suffix != "ing":
        return f"{word[:-1]}i{suffix}"
    return (word if word == "see" else word.removesuffix("e")) + suffix
