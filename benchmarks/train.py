"""Trains on each corpus with subword and its peers, and prints time, peak memory and ratios.

Each run is a fresh process, the tools take turns, and the best round counts.
subword is built first, and the peers are installed in .venv-peers.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import trainers

ROOT = Path(__file__).resolve().parent.parent
BASELINE = "gigabpe"

ONE_ROUND_SECONDS = 5
"""Another peer that takes longer than this is far behind, so it runs only once."""


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    digest: str | None


def run(name: str, corpus: Path, merges: int) -> Run:
    python = ROOT / (".venv-peers" if name in trainers.PEERS else ".venv") / "bin" / "python"
    command = [str(python), trainers.__file__, name, str(corpus), str(merges)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{name} failed on {corpus}:\n{result.stderr}")
    return Run(**json.loads(result.stdout.splitlines()[-1]))


def compare(corpus: Path, peers: list[str], merges: int, rounds: int) -> bool:
    """Prints the rows for one corpus, and returns whether all outputs were right."""
    timed = [*peers, *trainers.OURS]
    runs = {name: [run(name, corpus, merges)] for name in [*trainers.CHECKS, *timed]}
    for name in timed * (rounds - 1):
        if name not in peers[1:] or runs[name][0].seconds < ONE_ROUND_SECONDS:
            runs[name].append(run(name, corpus, merges))

    baseline = min(one.seconds for one in runs[BASELINE])
    all_right = True
    for name in timed:
        check = ""
        if judge := trainers.JUDGES.get(name):
            right = len({one.digest for one in runs[name] + runs[judge]}) == 1
            check = f"{'same as' if right else 'DIFFERENT from'} {judge}"
            all_right &= right
        seconds = min(one.seconds for one in runs[name])
        peak_mb = max(one.peak_mb for one in runs[name])
        figures = f"{seconds:.3f} | {peak_mb:,.0f} | {baseline / seconds:.1f}×"
        size = f"{corpus.stat().st_size / 1e6:,.0f} MB"
        print(f"| {corpus.stem}, {size} | {name} | {figures} | {check} |", flush=True)
    return all_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="uncompressed UTF-8 text files")
    parser.add_argument("--merges", type=int, default=32000)
    parser.add_argument("--rounds", type=int, default=3)
    others = [name for name in trainers.PEERS if name != BASELINE]
    parser.add_argument(
        "--also", action="append", default=[], choices=others, help="a slower peer to run too"
    )
    options = parser.parse_args()
    for corpus in options.corpora:
        if not corpus.is_file():
            parser.error(f"there is no file {corpus}")

    set_up = ["make", "--silent", "install", ".venv-peers/peers.stamp"]
    subprocess.run(set_up, cwd=ROOT, stdout=sys.stderr, check=True)
    print(f"| Corpus | Trainer | Seconds | Peak MB | Against {BASELINE} | Merges |")
    print("|---|---|--:|--:|--:|---|")
    peers = [BASELINE, *options.also]
    results = [compare(corpus, peers, options.merges, options.rounds) for corpus in options.corpora]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
