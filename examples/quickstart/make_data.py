"""Write the quickstart's data. It is drawn at random here, so no model can have been trained on it."""

import json
import random
import re
from pathlib import Path

DATA = Path(__file__).parent / "data"
ITEMS = 40
NAMES = ["Ama", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kofi", "Lena"]
THINGS = ["shells", "stamps", "beads", "acorns", "tiles", "corks", "buttons", "marbles"]
# Each [a|b] is a choice of wording. An original is drawn just as its rewordings are, so the quiz is fair.
STORIES = [
    (
        "{name} [has|owns|keeps] {a} [boxes|crates|tins] with {b} {things} in each. "
        "How many {things} are there [in all|in total|altogether]?",
        lambda a, b: a * b,
    ),
    (
        "{name} [finds|collects|gathers] {a} {things} [each|every] day for {b} days, [then|and then|and] "
        "loses 3. How many [are left|remain]?",
        lambda a, b: a * b - 3,
    ),
    (
        "{name} [buys|purchases|orders] {a} [bags|packs|sets] of {things} [at|for] ${b} each and "
        "[pays|spends] $5 on postage. What is the [bill|cost|total]?",
        lambda a, b: a * b + 5,
    ),
]
rng = random.Random(0)


def wording(story):
    return re.sub(r"\[(.*?)\]", lambda match: rng.choice(match[1].split("|")), story)


def numbers():
    return {"a": rng.randint(3, 12), "b": rng.randint(3, 12)}


def write(name, records):
    (DATA / name).write_text("".join(json.dumps(record) + "\n" for record in records))


def problems():
    originals, quiz, twins = [], [], []
    for _ in range(ITEMS):
        story, solve = rng.choice(STORIES)
        who = {"name": rng.choice(NAMES), "things": rng.choice(THINGS)}
        wordings = []
        while len(wordings) < 5:
            if (text := wording(story)) not in wordings:
                wordings.append(text)
        own, other = numbers(), numbers()
        while solve(**own) == solve(**other):
            other = numbers()
        first, *rest = (text.format(**who, **own) for text in wordings)
        originals.append({"question": first, "answer": solve(**own)})
        quiz.append({f"option_{letter}": text for letter, text in zip("abcd", rest, strict=True)})
        twins.append({"question": wordings[0].format(**who, **other), "answer": solve(**other)})
    write("problems.jsonl", originals)
    write("quiz.jsonl", quiz)
    write("twins.jsonl", twins)


def table():
    lines = ["tree,height,girth,age"]
    for _ in range(ITEMS):
        age = rng.randint(12, 90)
        height, girth = 6 + age / 4 + rng.gauss(0, 2), 40 + 2 * age + rng.gauss(0, 9)
        lines.append(f"{rng.choice(['oak', 'ash', 'elm'])},{height:.1f},{girth:.0f},{age}")
    (DATA / "trees.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    problems()
    table()
