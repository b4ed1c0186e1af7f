"""Trains on each corpus with subword and its peers, and prints time, peak memory and ratios.

Each run is a fresh process, the tools take turns, and the best round counts.
subword is built first, and the peers are installed in .venv-trainers.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import harness
import trainers

BASELINE = "gigabpe"

ONE_ROUND_SECONDS = 5
"""Another peer that takes longer than this is far behind, so it runs only once."""


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    digest: str | None


def compare(corpus: Path, peers: list[str], environment: str, merges: int, rounds: int) -> bool:
    """Prints the rows for one corpus, and returns whether all outputs were right."""

    def run(name: str) -> Run:
        own = environment if name in peers else harness.OWN
        return Run(**harness.measure(own, trainers.__file__, name, corpus, merges))

    timed = [*peers, *trainers.OURS]
    runs = {name: [run(name)] for name in [*trainers.CHECKS, *timed]}
    for name in timed * (rounds - 1):
        if name not in peers[1:] or runs[name][0].seconds < ONE_ROUND_SECONDS:
            runs[name].append(run(name))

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
    parser.add_argument(
        "corpora", nargs="+", type=harness.existing_file, help="uncompressed UTF-8 text files"
    )
    parser.add_argument("--merges", type=int, default=32000)
    parser.add_argument("--rounds", type=int, default=3)
    others = [name for name in trainers.PEERS if name != BASELINE]
    parser.add_argument(
        "--also", action="append", default=[], choices=others, help="a slower peer to run too"
    )
    options = parser.parse_args()
    environment = harness.set_up("trainers")
    print(f"| Corpus | Trainer | Seconds | Peak MB | Against {BASELINE} | Merges |")
    print("|---|---|--:|--:|--:|---|")
    peers = [BASELINE, *options.also]
    results = [
        compare(corpus, peers, environment, options.merges, options.rounds)
        for corpus in options.corpora
    ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
