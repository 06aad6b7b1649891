"""How soon `pin` refuses hostile data under a 1 GB memory cap: python benchmarks/data_refusals.py (Linux)

The baseline is `pin` on one record, which is all start-up. The target is 2 seconds.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SMALL_BOMB = gzip.compress(b"{}\n" * 10**6)
CASES = {
    "one record": ("a.jsonl", b'{"a": 1}'),
    "a gzip bomb of 6 GB": ("b.jsonl.gz", SMALL_BOMB * 2000),
    "a gzip bomb in one line": ("c.csv.gz", gzip.compress(b"a" * 10**7) * 500),
    "a million levels of nesting": ("d.jsonl", b'{"a":' * 10**6),
    "a path that leaves its folder": ("../e.jsonl", b'{"a": 1}'),
}


def pin(folder: Path, name: str, content: bytes) -> tuple[int, float]:
    """Return the exit code and the CPU seconds."""
    (folder / name).write_bytes(content)
    (folder / "manifest.yaml").write_text(f"spec: contam-manifest/v1\ndatasets:\n  a: {{path: {name}}}\n")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "contam_manifest", "pin", "manifest.yaml"]
    code = subprocess.run(command, cwd=folder, capture_output=True).returncode
    return code, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch) / "study").mkdir()
        results = {case: pin(folder, *file) for case, file in CASES.items()}
    _, baseline = results["one record"]
    for case, (code, seconds) in results.items():
        print(f"{case:<30} exit {code}, {seconds:.2f} s, {seconds / baseline:.1f} times the baseline")
    if any(code != 2 or seconds >= 2 for code, seconds in list(results.values())[1:]):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
