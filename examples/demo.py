"""Trains 32,000 merges on text that is already on this machine, and shows the result.

The corpus is the Python standard library's sources and `sample.txt`, a short
model-written text in Japanese and English.
"""

import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import subword

OUTPUT = Path("build/demo")
SAMPLE = Path(__file__).with_name("sample.txt")

# Without repeats, the sample would be too small a share to earn any tokens.
SAMPLE_REPEATS = 20

SENTENCES = [
    "日本語の文章をトークンに分けて、言語モデルを学習します。",
    "A tokenizer cuts text into tokens for a language model.",
]


def library_sources() -> Iterator[str]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if not {"site-packages", "dist-packages"} & set(path.parts):
            # A few of the library's own tests are in other encodings on purpose.
            yield path.read_text(encoding="utf-8", errors="ignore")


def main() -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    corpus, folder = OUTPUT / "corpus.txt", OUTPUT / "tokenizer"
    with corpus.open("w", encoding="utf-8") as file:
        file.write(SAMPLE.read_text(encoding="utf-8") * SAMPLE_REPEATS)
        file.writelines(library_sources())

    command = ["subword", "train", str(corpus), "--merges", "32000", "-o", str(folder), "--force"]
    print("$", *command, flush=True)
    subprocess.run([sys.executable, "-m", *command], check=True)

    tokenizer = subword.load(folder)
    for sentence in SENTENCES:
        tokens = tokenizer.tokenize(sentence)
        print(
            f"\n{sentence}\n  {len(tokens)} tokens: {'|'.join(tokens.pieces)}\n  ids: {tokens.ids}"
        )


if __name__ == "__main__":
    main()
