"""Encodes each corpus with subword and its peers, and prints speeds, ratios and output checks.

Each run is a fresh process, the tools take turns, and the best round counts.
subword is built first, and the peers are installed in .venv-encoders.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import harness

WORKER = Path(__file__).with_name("encoders.py")

CELLS = {
    "documents": "Batch of 4 KB documents",
    "lines": "Batch of lines",
    "calls": "One call a line",
    "offsets": "With offsets",
}
REFERENCE = "tokenizers"
PEERS = [REFERENCE, "nanotoken", "gigatoken", "tokie", "fastokens", "sentencepiece"]

CONTENDER_SHARE = 0.7
"""After the first round, only peers that came this close to the best one run again."""

_FETCH = """
import contextlib, json, sys, huggingface_hub, subword.hub
name = sys.argv[1]
for model in ("sentencepiece.bpe.model", "spiece.model") if name in ("xlm-r", "t5") else ():
    with contextlib.suppress(OSError):
        huggingface_hub.hf_hub_download(subword.hub.ALIASES[name], model)
print(json.dumps(str(subword.hub.fetch(name))))
"""


class Run(NamedTuple):
    speed: float
    load_seconds: float
    digest: str


def run_cell(
    file: Path, corpus: Path, cell: str, environment: str, rounds: int
) -> dict[str, list[Run]]:
    """The runs of subword, and of each peer that can do this cell."""

    def run(tool: str, cell: str = cell) -> Run:
        own = harness.OWN if tool == "subword" else environment
        return Run(**harness.measure(own, WORKER, tool, file, corpus, cell))

    runs = {"subword": [run("subword")]}
    for peer in PEERS:
        try:
            runs[peer] = [run(peer)]
        except ChildProcessError as error:
            if peer == REFERENCE and cell != "offsets":
                sys.exit(str(error))
    best = max((runs[peer][0].speed for peer in runs if peer != "subword"), default=0)
    again = [
        tool for tool in runs if tool == "subword" or runs[tool][0].speed >= CONTENDER_SHARE * best
    ]
    for tool in again * (rounds - 1):
        runs[tool].append(run(tool))
    return runs


def describe(runs: dict[str, list[Run]]) -> str:
    speeds = {tool: max(run.speed for run in own) for tool, own in runs.items()}
    ours = speeds.pop("subword")
    if not speeds:
        return f"{ours:.0f}"
    best = max(speeds, key=speeds.__getitem__)
    mark = "" if runs[best][0].digest == runs["subword"][0].digest else "\\*"
    return f"{ours:.0f} / {speeds[best]:.0f} {best}{mark} **{ours / speeds[best]:.1f}×**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=harness.existing_file, help="UTF-8 text files")
    parser.add_argument(
        "--tokenizer", action="append", help="an alias, a Hub id or a tokenizer.json"
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    environment = harness.set_up("encoders")

    print(f"| MB/s, subword / best peer | {' | '.join(CELLS.values())} |\n|---|--:|--:|--:|--:|")
    loads: dict[str, dict[str, float]] = {}
    wrong = []
    for name in options.tokenizer or ["mbert", "gpt2", "xlm-r"]:
        file = Path(
            name if Path(name).is_file() else harness.measure(harness.OWN, "-c", _FETCH, name)
        )
        load = loads[name] = {}
        for corpus in options.corpora:
            row = {
                cell: run_cell(file, corpus, cell, environment, options.rounds) for cell in CELLS
            }
            print(
                f"| {name}, {corpus.stem} | {' | '.join(map(describe, row.values()))} |", flush=True
            )
            for cell, runs in row.items():
                if (
                    REFERENCE in runs
                    and len({run.digest for run in runs["subword"] + runs[REFERENCE]}) > 1
                ):
                    wrong.append(f"{name}, {corpus.stem}, {cell}")
                for tool, own in runs.items():
                    load[tool] = min(
                        load.get(tool, float("inf")), *(run.load_seconds for run in own)
                    )

    print("\n\\* That peer's ids differ from those of tokenizers.\n")
    print("| Loading tokenizer.json, ms | subword | Best peer |\n|---|--:|--:|")
    for name, load in loads.items():
        best = min(load.keys() - {"subword", "sentencepiece"}, key=load.__getitem__)
        print(f"| {name} | {1000 * load['subword']:.0f} | {1000 * load[best]:.0f} {best} |")
    if wrong:
        sys.exit(f"subword's ids are DIFFERENT from those of tokenizers for: {'; '.join(wrong)}")
    print("\nsubword's ids equal those of tokenizers in every run that both can do.")


if __name__ == "__main__":
    main()
