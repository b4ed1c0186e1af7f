"""Times MeCab and the models that start from characters beside their peers, and checks the ids.

Each run is a fresh process, the tools take turns, and the best round counts.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import harness

WORKER = Path(__file__).with_name("japanese_jobs.py")

# The work, its corpus, our job, the peer's job, and the peer's name.
CONTESTS = [
    ("Batch of lines", "ja", "bert_batch", "transformers_batch", "BertJapaneseTokenizer"),
    ("One call a line", "ja", "bert_calls", "transformers_calls", "BertJapaneseTokenizer"),
    ("Training BPE with MeCab", "ja", "mecab_training", "bare_fugashi", "fugashi, only segmenting"),
    ("Training WordPiece", "en", "wordpiece_training", "tokenizers_wordpiece", "tokenizers"),
]
SLOW_CONTESTS = [
    (f"Training {name}", corpus, f"{job}_training", f"sentencepiece_{job}", "sentencepiece")
    for name, job in [("character BPE", "char_bpe"), ("Unigram", "unigram")]
    for corpus in ("en", "ja")
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ja", type=harness.existing_file, help="Japanese text in UTF-8")
    parser.add_argument("en", type=harness.existing_file, help="English text in UTF-8")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sentencepiece", action="store_true", help="also run it, once")
    options = parser.parse_args()
    harness.set_up("test", harness.OWN)

    contests = [(contest, options.rounds) for contest in CONTESTS]
    contests += [(contest, 1) for contest in SLOW_CONTESTS if options.sentencepiece]
    print("| Work | subword, s | Peer, s | Peer | Ratio | Ids |\n|---|--:|--:|---|--:|---|")
    all_right = True
    with tempfile.TemporaryDirectory() as folder:
        harness.measure(harness.OWN, WORKER, "export", options.ja, folder)
        for (work, language, *jobs, peer), rounds in contests:
            corpus = getattr(options, language)
            runs = [harness.measure(harness.OWN, WORKER, j, corpus, folder) for j in jobs * rounds]
            ours, theirs = (min(run["seconds"] for run in runs[side::2]) for side in (0, 1))
            digests = {run["digest"] for run in runs}
            check = "" if None in digests else "same" if len(digests) == 1 else "DIFFERENT"
            all_right &= check != "DIFFERENT"
            text = f"{corpus.stem}, {runs[0]['megabytes']:.0f} MB"
            figures = f"{ours:.2f} | {theirs:.2f} | {peer} | **{theirs / ours:.1f}×** | {check}"
            print(f"| {work}: {text} | {figures} |", flush=True)
    sys.exit(not all_right)


if __name__ == "__main__":
    main()
