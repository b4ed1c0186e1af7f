"""`subword train`"""

import shlex
import time
import warnings
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from subword import training
from subword.cli import options
from subword.cli.output import print_json, say
from subword.settings import MECAB_USES, MODELS, NORMAL_FORMS, SCORES, SPLITS
from subword.tokenizer import Tokenizer


def _limit(_: object, __: object, value: str) -> int | None:
    if value.lower() != "none" and not value.isdecimal():
        raise click.BadParameter(f"{value!r} is neither a whole number nor none")
    return int(value) if value.isdecimal() else None


class _Command(click.Command):
    """In `--mecab corpus.txt`, the flag has no value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = [
            "--mecab=always" if arg == "--mecab" and following not in MECAB_USES else arg
            for arg, following in zip_longest(args, args[1:])
        ]
        return super().parse_args(ctx, args)


@click.command(cls=_Command)
@click.argument("corpus", nargs=-1, required=True)
@click.option("--merges", type=int, metavar="N", help="How many merges to learn.")
@click.option("--vocab-size", type=int, metavar="N", help="The most ids, in place of --merges.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="tokenizer",
    show_default=True,
    help="The folder to write.",
)
@click.option("--force", is_flag=True, help="Replace a tokenizer that is already there.")
@click.option("--model", type=click.Choice(MODELS), default="bpe", show_default=True)
@click.option("--split", type=click.Choice(SPLITS), help="How text is cut into words.")
@click.option("--pattern", metavar="REGEX", help="A regular expression, in place of --split.")
@click.option(
    "--whole-chars/--no-whole-chars",
    default=True,
    show_default=True,
    help="Keep tokens from straddling part of a character.",
)
@click.option(
    "--normalize", type=click.Choice(NORMAL_FORMS, case_sensitive=False), help="[default: none]"
)
@click.option("--lowercase", is_flag=True, help="Lowercase, keeping marks.")
@click.option(
    "--mecab",
    type=click.Choice(MECAB_USES),
    help="Cut Japanese into words: always, or only in training. Alone, it means always.",
)
@options.dictionaries
@click.option(
    "--special-tokens",
    multiple=True,
    callback=options.parse_special_tokens,
    metavar="[ROLE=]TEXT",
    help="Once for each token, or '' for none.  [default: <|endoftext|>, or BERT's five]",
)
@click.option(
    "--min-count", default=2, show_default=True, metavar="N", help="Never merge rarer pairs."
)
@click.option(
    "--max-token-bytes",
    default="256",
    show_default=True,
    callback=_limit,
    metavar="N|none",
    help="Never make longer tokens.",
)
@click.option(
    "--byte-fallback/--no-byte-fallback",
    default=True,
    show_default=True,
    help="char-bpe and unigram: spell unseen characters as bytes.",
)
@click.option(
    "--score",
    type=click.Choice(SCORES),
    default="frequency",
    show_default=True,
    help="wordpiece: how pairs are ranked.",
)
@options.reading("whole")
@options.progress
@options.as_json
def train(corpus: tuple[str, ...], output: Path, force: bool, as_json: bool, **rest: Any) -> None:
    """Train a tokenizer: byte-level BPE, unless --model says otherwise.

    CORPUS is files, folders, globs, name=path, or - for standard input. Files are
    text or JSON Lines, and may be gz, bz2, xz or zst.

    \b
    Examples:
      subword train corpus.txt --merges 32000
      subword train 'data/*.jsonl.gz' --vocab-size 50000 --normalize nfkc -o my-tokenizer
      subword train ja.txt --model wordpiece --mecab --normalize nfkc --vocab-size 32768
    """
    output = options.free_output(output, force)
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tokenizer = training.train(options.sources(corpus), **rest)
    tokenizer.save(output)
    for warning in caught:
        say(f"Warning: {warning.message}", err=True)

    summary = _summary(tokenizer) | {
        "seconds": round(time.perf_counter() - started, 3),
        "output": str(output),
    }
    if as_json:
        print_json(summary)
        return
    learned = _PIECES if rest["model"] == "unigram" else _MERGES
    lines = [_READ, *[_KEPT] * ("coverage" in summary), learned, _SAVED]
    say("\n".join(lines).format(**summary, quoted=shlex.quote(str(output))))


def _summary(tokenizer: Tokenizer) -> dict[str, Any]:
    notes = tokenizer._notes
    summary = {**notes["corpus"], "merges": len(notes["merge_counts"])}
    if chars := notes.get("characters"):
        summary |= {
            "characters": chars["seen"],
            "kept_characters": chars["kept"],
            "coverage": chars["coverage"],
        }
    return summary | {"vocab_size": tokenizer.vocab_size}


_READ = "Read     {bytes:,} bytes, with {distinct_words:,} distinct words"
_KEPT = "Kept     {kept_characters:,} of {characters:,} characters, a coverage of {coverage:.3%}"
_MERGES = "Learned  {merges:,} merges, for {vocab_size:,} ids in all"
_PIECES = "Learned  {vocab_size:,} ids in all"
_SAVED = """\
Took     {seconds:.2f} s
Saved    {output}

Try it:  echo "吾輩は猫である。I am a cat." | subword encode {quoted} --pieces"""
