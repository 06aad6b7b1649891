"""`pin` on a million text records, against a plain loop: python benchmarks/pin.py [RECORDS]

Each side is a whole process, start-up included. The targets are 3 times the loop's speed, and a peak under
200 MB at this size and at a tenth of it.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3
PLAIN_LOOP = """
import hashlib, json, sys, rfc8785

def push(stack, size, node):
    while stack and stack[-1][0] == size:
        size, node = 2 * size, hashlib.sha256(b"\\1" + stack.pop()[1] + node).digest()
    stack.append((size, node))

stack = []
for line in open(sys.argv[1], "rb"):
    push(stack, 1, hashlib.sha256(b"\\0" + rfc8785.dumps(json.loads(line))).digest())
root = stack.pop()[1]
while stack:
    root = hashlib.sha256(b"\\1" + stack.pop()[1] + root).digest()
print(root.hex())
"""


def write_records(path: Path, count: int) -> None:
    """Write records of GSM8K's size and shape. One in twenty has a character beyond ASCII."""
    generator = random.Random(0)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 7))) for _ in range(5000)]
    sentences = [" ".join(generator.choices(words, k=11)).capitalize() + "." for _ in range(5000)]
    with path.open("w", encoding="utf-8") as file:
        for index in range(count):
            question = " ".join(generator.choices(sentences, k=4)) + ("\u2019" if index % 20 == 0 else "")
            answer = "\n".join(generator.choices(sentences, k=4)) + f"\n#### {index % 997}"
            file.write(json.dumps({"id": index, "question": question, "answer": answer}) + "\n")


def measure(*arguments: str | Path) -> tuple[float, float, str]:
    """Return a Python process's CPU seconds, its peak memory in MB, and its output."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the measured process failed with status {status}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return usage.ru_utime + usage.ru_stime, peak, output


def compare(folder: Path, count: int) -> tuple[float, float]:
    data, manifest = folder / "data.jsonl", folder / "manifest.yaml"
    write_records(data, count)
    ours, plain = [], []
    for _ in range(ROUNDS):
        manifest.write_text("spec: contam-manifest/v1\ndatasets:\n  data: {path: data.jsonl}\n")
        ours.append(measure("-m", "contam_manifest", "pin", manifest))
        plain.append(measure("-c", PLAIN_LOOP, data))
        if plain[-1][2].strip() not in manifest.read_text():
            sys.exit("pin and the plain loop disagree on the root")
    seconds, baseline, peak = min(ours)[0], min(plain)[0], max(run[1] for run in ours)
    print(
        f"{count:>9,} records, {data.stat().st_size / 1e6:4.0f} MB: pin {seconds:5.2f} s, plain loop "
        f"{baseline:5.2f} s, {baseline / seconds:.1f} times as fast; peak memory {peak:.0f} MB"
    )
    return baseline / seconds, peak


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        _, small_peak = compare(Path(folder), count // 10)
        ratio, peak = compare(Path(folder), count)
    if ratio < 3 or max(peak, small_peak) >= 200:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
