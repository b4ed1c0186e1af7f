"""Shows that encoding needs bounded memory. Run it with .venv/bin/python, on Linux."""

import argparse
import ctypes
import random
import re
from pathlib import Path

import harness
import subword

STREAM_MEGABYTES = 1000


def megabytes(field: str) -> float:
    match = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) * 1024 / 1e6


def one_string(name: str, text: str) -> float:
    """The peak that encoding `text` adds, less the result, as a multiple of its size."""
    tok = subword.load(name)
    tok.encode_batch(["warm"])
    # Freed memory is given back first, so that reusing it does not hide any need.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    ids = tok.encode_batch([text]).ids
    return (megabytes("VmHWM") - before - ids.nbytes / 1e6) / (len(text.encode()) / 1e6)


def stream(name: str, texts: list[str]) -> list[float]:
    """The peak in each quarter of a stream. Letters and kana are shuffled anew for each batch."""
    tok, rng = subword.load(name), random.Random(1)
    alphabets = ["abcdefghijklmnopqrstuvwxyz", "".join(map(chr, range(0x3041, 0x3094)))]
    peaks: list[float] = []
    done = 0.0
    before = megabytes("VmRSS")
    while len(peaks) < 4:
        text = rng.choice(texts)
        start = rng.randrange(max(1, len(text) - 2_000_000))
        shuffled = "".join("".join(rng.sample(letters, len(letters))) for letters in alphabets)
        batch = text[start : start + 2_000_000].translate(
            str.maketrans("".join(alphabets), shuffled)
        )
        tok.encode_batch([batch])
        done += len(batch.encode()) / 1e6
        if done >= STREAM_MEGABYTES / 4 * (len(peaks) + 1):
            peaks.append(megabytes("VmHWM") - before)
            Path("/proc/self/clear_refs").write_text("5")
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=harness.existing_file)
    corpora = parser.parse_args().corpora
    texts = [corpus.read_text(encoding="utf-8") for corpus in corpora]
    names = " | ".join(f"One string, {corpus.stem}" for corpus in corpora)
    print(f"| Tokenizer | {names} | Peak MB in each quarter of 1 GB |")
    print("|---|" + "--:|" * (len(corpora) + 1))
    for name in ("mbert", "gpt2", "xlm-r"):
        shares = " | ".join(f"{one_string(name, text):.2f}×" for text in texts)
        Path("/proc/self/clear_refs").write_text("5")
        peaks = ", ".join(f"{peak:.0f}" for peak in stream(name, texts))
        print(f"| {name} | {shares} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
