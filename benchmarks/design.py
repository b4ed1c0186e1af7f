"""Times `extend`, `sweep`, `prune` and `lint` beside the work that they stand in for.

Every twentieth line is held out. The jobs take turns, and the best round counts.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import subword

NEW_MERGES = 8000
SIZES = (2000, 4000, 8000, 16_000, 32_000, 64_000)
PRUNED_BYTES = 20_000_000
ROUNDS = 3


def best(*jobs: Callable[[], object]) -> list[float]:
    def seconds(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
    return [min(own) for own in zip(*rounds, strict=True)]


def report(work: str, seconds: list[float], beside: str = "") -> None:
    ours, *other = seconds
    rest = f"{other[0]:.2f} | {beside} | **{ours / other[0]:.2f}**" if other else " | | "
    print(f"| {work} | {ours:.2f} | {rest} |", flush=True)


def divide(corpus: Path, folder: Path) -> tuple[Path, Path, Path]:
    """The text to train on, the text held out, and the start of the first."""
    lines = corpus.read_bytes().splitlines(keepends=True)
    held_out = b"".join(lines[::20])
    del lines[::20]
    training = b"".join(lines)
    start = training[: training.rfind(b"\n", 0, PRUNED_BYTES) + 1]
    paths = (folder / "training.txt", folder / "held-out.txt", folder / "start.txt")
    for path, text in zip(paths, (training, held_out, start), strict=True):
        path.write_bytes(text)
    return paths


def label(name: str, path: Path) -> str:
    return f"{name}, {path.stat().st_size / 1e6:.0f} MB"


def extending(name: str, corpus: Path, held_out: Path) -> None:
    gpt2 = subword.load("gpt2")
    jobs = (
        lambda: subword.extend(gpt2, corpus, merges=NEW_MERGES).tokenizer,
        lambda: subword.train(corpus, merges=NEW_MERGES),
    )
    text = held_out.read_text(encoding="utf-8")
    extended, fresh, alone = (
        f"{len(text.encode()) / tok.count(text):.2f}" for tok in (jobs[0](), jobs[1](), gpt2)
    )
    work = f"Extending GPT-2: {label(name, corpus)}. Bytes per token go from {alone} to {extended}"
    report(work, best(*jobs), f"Training afresh, which gives {fresh}")


def sweeping(name: str, corpus: Path, held_out: Path) -> None:
    def train() -> subword.Tokenizer:
        return subword.train(corpus, vocab_size=SIZES[-1])

    def by_hand() -> None:
        train()
        tok, text = train(), held_out.read_text(encoding="utf-8")
        for _ in SIZES:
            tok.count(text)

    seconds = best(lambda: subword.sweep(train(), held_out, sizes=SIZES), by_hand)
    work = f"Training, then sweeping six sizes: {label(name, corpus)}"
    report(work, seconds, "Two trainings and six encodings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("en", type=harness.existing_file, help="English text in UTF-8")
    parser.add_argument("ja", type=harness.existing_file, help="Japanese text in UTF-8")
    options = parser.parse_args()
    warnings.simplefilter("ignore", subword.ShortfallWarning)

    print("| Work | Seconds | Beside, s | Beside | Ratio |\n|---|--:|--:|---|--:|")
    for name in ("ja", "en"):
        with tempfile.TemporaryDirectory() as folder:
            corpus, held_out, start = divide(getattr(options, name), Path(folder))
            if name == "ja":
                extending(name, corpus, held_out)
                extending(name, start, held_out)
            sweeping(name, corpus, held_out)
            prune = partial(subword.prune, "xlm-r", start, vocab_size=32_000)
            report(f"Loading and pruning XLM-R: {label(name, start)}", best(prune))
    report("Loading and linting XLM-R", best(partial(subword.lint, "xlm-r")))


if __name__ == "__main__":
    main()
