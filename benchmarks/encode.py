"""Encodes each corpus with subword and its peers, and prints speeds, ratios and output checks.

Each run is a fresh process, the tools take turns, and the best round counts.
subword is built first, and the peers are installed in .venv-encoders.
"""

import argparse
import sys
import tempfile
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
OTHER_CELLS = {"file": "One file to ids", "decode": "Decoding", "model": "32 sentences, padded"}
"""These are timed for the first three tokenizers, on the first two corpora."""

TRAINED = "trained"
TOKENIZERS = ["mbert", "gpt2", "xlm-r", "google-bert/bert-base-uncased", "t5", TRAINED]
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

_TRAIN = """
import json, sys, subword
subword.train(sys.argv[2:], merges=32000).save(sys.argv[1])
print(json.dumps(sys.argv[1] + "/tokenizer.json"))
"""


class Run(NamedTuple):
    speed: float
    load_seconds: float
    digest: str


def run_cell(
    file: Path, corpus: Path, cell: str, peers: list[str], environment: str, rounds: int
) -> dict[str, list[Run]]:
    """The runs of subword, and of each peer that can do this cell.

    A peer that cannot load the tokenizer is removed from `peers`.
    """

    def run(tool: str, cell: str = cell) -> Run:
        own = harness.OWN if tool == "subword" else environment
        return Run(**harness.measure(own, WORKER, tool, file, corpus, cell))

    runs = {"subword": [run("subword")]}
    for peer in peers.copy():
        try:
            runs[peer] = [run(peer)]
        except ChildProcessError as error:
            if peer == REFERENCE and cell != "offsets":
                sys.exit(str(error))
            if error.errno == harness.UNSUPPORTED:
                peers.remove(peer)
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


def differs(runs: dict[str, list[Run]]) -> bool:
    return len({run.digest for run in runs["subword"] + runs.get(REFERENCE, [])}) > 1


def find(name: str, corpora: list[Path], folder: str) -> Path:
    if name == TRAINED:
        return Path(harness.measure(harness.OWN, "-c", _TRAIN, folder, *corpora))
    return Path(name if Path(name).is_file() else harness.measure(harness.OWN, "-c", _FETCH, name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=harness.existing_file, help="UTF-8 text files")
    parser.add_argument(
        "--tokenizer", action="append", help=f"an alias, a Hub id, a tokenizer.json or {TRAINED}"
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    environment = harness.set_up("encoders")

    tables = [(CELLS, options.corpora), (OTHER_CELLS, options.corpora[:2])]
    lines: list[list[str]] = [[] for _ in tables]
    loads: dict[str, dict[str, float]] = {}
    wrong = []
    with tempfile.TemporaryDirectory() as folder:
        for index, name in enumerate(options.tokenizer or TOKENIZERS):
            file, peers = find(name, options.corpora, folder), PEERS.copy()
            name = name if Path(name).is_file() else name.rpartition("/")[2]
            load = loads[name] = {}
            for (cells, corpora), own in zip(tables[: 1 + (index < 3)], lines, strict=False):
                for corpus in corpora:
                    row = {
                        cell: run_cell(file, corpus, cell, peers, environment, options.rounds)
                        for cell in cells
                    }
                    figures = " | ".join(map(describe, row.values()))
                    own.append(f"| {name}, {corpus.stem} | {figures} |")
                    print(own[-1], file=sys.stderr)
                    wrong += [
                        f"{name}, {corpus.stem}, {cell}" for cell in row if differs(row[cell])
                    ]
                    for tool, runs in (pair for one in row.values() for pair in one.items()):
                        seconds = min(run.load_seconds for run in runs)
                        load[tool] = min(load.get(tool, seconds), seconds)

    for (cells, _), own in zip(tables, lines, strict=True):
        print(f"| MB/s, subword / best peer | {' | '.join(cells.values())} |")
        print(f"|---|{'--:|' * len(cells)}", *own, "", sep="\n")
    print("\\* That peer's output differs from that of tokenizers.\n")
    print("| Loading tokenizer.json, ms | subword | Best peer |\n|---|--:|--:|")
    for name, load in loads.items():
        best = min(load.keys() - {"subword", "sentencepiece"}, key=load.__getitem__)
        print(f"| {name} | {1000 * load['subword']:.0f} | {1000 * load[best]:.0f} {best} |")
    if wrong:
        sys.exit(f"subword's output is DIFFERENT from that of tokenizers for: {'; '.join(wrong)}")
    print("\nsubword's output equals that of tokenizers in every run that both can do.")


if __name__ == "__main__":
    main()
