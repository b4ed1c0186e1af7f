"""Offsets: those of tokenizers 0.23 where they are right, and right where they are not."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import ALL, PUBLISHED, TEXTS, pair, without_new
from support import CODE, SAMPLE, unicode_text

every_model = pytest.mark.parametrize("name", ALL)

# No character here is deleted by a normaliser, or joined to another.
simple_text = st.lists(
    st.sampled_from(
        [*"  \n\t\u3000aZé猫𠮷1.。😀'かｶİΣ㍿ﬁ", "'s", "the", "ing", "言語", "</s>", "<mask>"]
    ),
    max_size=30,
).map("".join)

# Here 0.23 is wrong on simple text too: it shifts spans after text that the model drops,
# gives a run of spaces that is replaced by one only the last of them, and trims a real
# character for a prefix space that follows an added token.
SIMPLE_MODELS = [
    name for name in ALL if name not in ("no-unknown", "albert", "roberta-with-prefix")
]


def assert_same_offsets(name, text):
    tok, reference = pair(name)
    ours, theirs = (
        tok.tokenize(text, add_special_tokens=True, parse_special=True),
        reference.encode(text),
    )
    assert ours.word_ids == theirs.word_ids
    for own, other, piece in zip(ours.offsets, theirs.offsets, ours.pieces, strict=True):
        # A marker or space that stands for no text covers none.
        assert own == other or (piece in ("▁", " ") and own[0] == own[1]), (piece, ascii(text[:99]))


@pytest.mark.parametrize("name", SIMPLE_MODELS)
@given(simple_text)
def test_equal_to_0_23_on_simple_text(name, text):
    assert_same_offsets(name, text)


@pytest.mark.parametrize("name", [*SIMPLE_MODELS, "roberta-with-prefix"])
def test_equal_to_0_23_on_prose_and_code(name):
    assert_same_offsets(name, SAMPLE + CODE[:80_000])


@pytest.mark.parametrize("name", ["mbert", "gpt2", "FacebookAI/roberta-base"])
def test_equal_to_0_23_on_hard_texts(name):
    for text in TEXTS:
        assert_same_offsets(name, without_new(text))


@every_model
@given(unicode_text(), st.booleans())
def test_in_range_and_in_order(name, text, parse_special):
    offsets = pair(name)[0].tokenize(text, parse_special=parse_special).offsets
    assert all(0 <= start <= end <= len(text) for start, end in offsets)
    assert offsets == sorted(offsets)


@pytest.mark.parametrize("name", [*PUBLISHED[:-1], "llama-2", "mistral", "llm-jp", "albert"])
@given(unicode_text())
def test_every_letter_and_digit_is_covered(name, text):
    offsets = pair(name)[0].tokenize(text).offsets
    covered = {at for start, end in offsets for at in range(start, end)}
    # ALBERT strips the half-width voicing mark, which counts as a letter.
    letters = {
        at for at, c in enumerate(text) if unicodedata.category(c) in ("Ll", "Lu", "Lo", "Nd")
    }
    assert letters <= covered


@pytest.mark.parametrize("name", ["mbert", "xlm-r", "t5", "answerdotai/ModernBERT-base", "llm-jp"])
@given(st.lists(st.sampled_from([*" \x01\u200bｶﾞﬁ㍿", "e\u0301", "red", "Fox"]), max_size=12))
def test_a_piece_is_in_the_text_that_its_span_covers(name, parts):
    tok, reference = pair(name)
    text = "".join(parts)
    tokens = tok.tokenize(text)
    for id_, piece, (start, end) in zip(tokens.ids, tokens.pieces, tokens.offsets, strict=True):
        if id_ != tok.unk_id and "<0x" not in piece:
            source = reference.normalizer.normalize_str(text[start:end])
            assert piece.removeprefix("##").strip("▁ ") in source


@pytest.mark.parametrize("name", ["t5", "xlm-r"])
def test_a_removed_character_does_not_shift_later_spans(name):
    text = "\x01red fox"
    tokens = pair(name)[0].tokenize(text)
    assert (tokens.pieces[0], tokens.offsets[0]) == ("▁red", (1, 4))
    assert tokens.offsets[-1][1] == len(text)


def test_a_composed_character_keeps_its_end():
    tokens = pair("answerdotai/ModernBERT-base")[0].tokenize("\u1112\u1161\u11ab")
    assert set(tokens.offsets) == {(0, 3)}


def test_a_lone_marker_covers_the_space_or_nothing():
    assert pair("xlm-r")[0].tokenize("a 自然").offsets == [(0, 1), (2, 2), (2, 4)]
    assert pair("llama-2")[0].tokenize("𠮷 𠮷").offsets[::5] == [(0, 0), (1, 2)]


def test_a_dropped_byte_does_not_shift_later_spans():
    tokens = pair("HuggingFaceTB/SmolLM2-135M-Instruct")[0].tokenize("\x04!")
    assert (tokens.pieces, tokens.offsets) == (["!"], [(1, 2)])
