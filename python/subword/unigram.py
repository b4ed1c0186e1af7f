"""Having the sentencepiece library choose Unigram's pieces."""

import io
from functools import partial

from subword.errors import InputError
from subword.progress import Callback

PROCESS_BYTES = 100_000
"""A larger table takes long enough for Ctrl-C to matter, and only a process can be stopped."""

_THREADS = 8
"""The result depends on this, so it is the same on every machine."""


def learn_pieces(
    report: Callback, table: bytes, pieces: int, longest_piece: int
) -> list[tuple[str, float]]:
    """Up to so many pieces with their scores, from lines of a word, a tab and its count."""
    report("choosing", 0, pieces)
    if len(table) <= PROCESS_BYTES:
        learned = _learn(table, pieces, longest_piece) if table else []
    else:
        from subword import workers

        # sentencepiece tells nothing until it ends, but a bar's clock should run.
        waiting = partial(report, "choosing", 0, pieces)
        learned = workers.run_apart(partial(_learn, table, pieces, longest_piece), waiting)
    report("choosing", len(learned), pieces)
    return learned


def _learn(table: bytes, pieces: int, longest_piece: int) -> list[tuple[str, float]]:
    import sentencepiece

    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(table.splitlines()),
            input_format="tsv",
            model_writer=model,
            model_type="unigram",
            vocab_size=pieces + 1,
            hard_vocab_limit=False,
            max_sentencepiece_length=longest_piece,
            bos_id=-1,
            eos_id=-1,
            num_threads=_THREADS,
            minloglevel=2,
            # The words are already normalised, cut and chosen.
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            split_by_whitespace=False,
            split_by_unicode_script=False,
            split_by_number=False,
            character_coverage=1.0,
            max_sentence_length=1 << 20,
        )
    except (RuntimeError, ValueError) as error:
        raise InputError(f"sentencepiece could not train on these words ({error})") from None
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    # Its first piece is its own unknown token.
    ids = range(1, processor.get_piece_size())
    return [(processor.id_to_piece(id_), processor.get_score(id_)) for id_ in ids]
