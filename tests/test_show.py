"""The aligned view, as text and as markup. `test_browser.py` has how it is drawn."""

import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from wcwidth import wcswidth

import subword
from models import hub_file, pair
from support import CLASSIC, HARD_TEXTS, SAMPLE, run, tags_and_text, train, unicode_text

SENTENCE = "自然言語処理にディープラーニングを使う"


@pytest.fixture(scope="module")
def lineup(tok):
    classic = train(texts=[SAMPLE], merges=300, **CLASSIC)
    shapes = {name: pair(name)[0] for name in ("albert", "no-unknown", "roberta-with-prefix")}
    return {"bytes": tok, "classic": classic, **shapes}


def row_of(view, name):
    return next(line for line in str(view).split("\n") if line.startswith(name))


def test_the_published_splits():
    for name in ("mbert", "xlm-r", "t5"):
        hub_file(name)
    view = subword.show(SENTENCE)
    assert [" ".join(row["pieces"]) for row in view.rows] == [
        "自 然 言 語 処 理 に ##ディ ##ープ ##ラー ##ニング ##を 使 う",
        "▁ 自然 言語 処理 に ディー プラ ー ニング を使う",
        "▁ <unk>",
    ]
    assert (view.rows[2]["ids"], view.rows[2]["lost"]) == ([3, 2], SENTENCE)
    words = row_of(view, "MeCab").replace(" ", "").split("|")[1:-1]
    assert " ".join(words) == "自然 言語 処理 に ディープ ラーニング を 使う"
    assert re.fullmatch(r"t5 +2 +100% +\|▁\|<unk>\?+\|", row_of(view, "t5"))
    [row] = subword.show("私は日本で生まれました", "xlm-r").rows
    assert row["pieces"] == ["▁私は", "日本で", "生まれ", "ました"]


def test_each_mark():
    words = {"bytes": train(words={"ab": 2}), "no-unk": pair("no-unknown")[0]}
    words["unk"] = train(words={"ab": 2}, model="wordpiece")
    assert str(subword.show("ab 😀\tb", words)) == (
        "        tokens  lost   ab ␣ 😀          ⇥ b\n"
        "bytes        8        |ab|␣|😀         |⇥|b|\n"
        "                            F0|9F|98|80\n"
        "no-unk       2   25%  |ab|␣ ~~~~~~~~~~~ ⇥|b|\n"
        "unk          3   25%  |ab|␣|[UNK]??????|⇥|b|\n"
        "\n"
        "no-unk lost 1 of 4 characters: 😀\n"
        "unk lost 1 of 4 characters: 😀\n"
        "??? under an unknown token   ~~~ under no token"
    )


def test_a_token_that_straddles_characters_gives_each_its_own_bytes():
    tok = train(words={"あい": 3, "もい": 2, "ぃ": 1}, merges=2, **CLASSIC)
    assert tok.tokenize("もい").pieces == ["<0xE3>", "<0x82>", "<0x82><0xE3><0x81>", "<0x84>"]
    assert str(subword.show("もい", tok)).split("\n")[-1].split() == ["E3|82|82", "E381|84"]


@settings(max_examples=60)
@given(text=unicode_text())
def test_the_view_has_all_the_text_and_agrees_with_compare(lineup, text):
    view = subword.show(text, lineup)
    assert "".join(text[column.start : column.end] for column in view._grid.columns) == text
    rows = subword.compare(lineup, texts=[text, " "]).rows
    for shown, measured, tok in zip(view.rows, rows, lineup.values(), strict=True):
        assert (shown["ids"], shown["offsets"]) == (tok.encode(text), tok.tokenize(text).offsets)
        assert len(shown["lost"]) == round(measured["lost_chars"] * view._grid.solid_chars)


@pytest.mark.parametrize("columns", [60, 100])
def test_long_text_wraps_and_cuts_line_up(lineup, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    two = {name: lineup[name] for name in ("bytes", "classic")}
    blocks = str(subword.show(SAMPLE[:600] + "a" * 90, two)).split("\n\n")
    assert len(blocks) > 10
    for head, *lines in (block.split("\n") for block in blocks):
        assert max(map(wcswidth, [head, *lines])) <= columns
        places = {(wcswidth(head[:at]), char) for at, char in enumerate(head)}
        for line in (line for line in lines if not line.startswith(" ")):
            drawn = [(wcswidth(line[:at]), char) for at, char in enumerate(line)]
            assert {(x, char) for x, char in drawn if x > 16 and char not in " |"} <= places


def test_nothing_unseen_reaches_the_screen(lineup):
    for text in HARD_TEXTS:
        view = subword.show(text, lineup)
        assert str(view).replace("\n", "").replace("\u200e", "").isprintable()
        assert "\ufffd" in text or "\ufffd" not in str(view) + view._repr_html_()
    head = str(subword.show("a\u200b\u3000\r\x1b\u202e", lineup["bytes"])).split("\n")[0]
    assert head.split()[1:] == ["a", r"\u200b", r"\u3000", r"\u000d", r"\u001b", r"\u202e"]


def test_right_to_left_text_cannot_reorder_columns():
    row = row_of(subword.show("אב גד", {"t": train(words={"אב": 2, "גד": 2})}), "t")
    assert row.endswith("|אב\u200e|␣|גד\u200e|")


def test_hovering_gives_id_piece_and_offsets():
    html = subword.show("x<b>", train(words={"<b": 2}))._repr_html_()
    assert 'title="id 256, piece &lt;b, characters 1 to 3"' in html
    assert "x" in tags_and_text(html)[1]


@pytest.mark.parametrize(("text", "is_there"), [("東京都", True), ("这是", False), ("cat", False)])
def test_mecabs_row_is_for_japanese(tok, text, is_there):
    assert ("MeCab" in str(subword.show(text, tok))) == is_there


def test_limits_and_mistakes(tok):
    assert subword.show("", tok).rows[0]["tokens"] == 0
    with pytest.raises(subword.InputError, match="100,000"):
        subword.show("a" * 100_001, tok)
    with pytest.raises(TypeError, match="use compare"):
        subword.show(["a"], tok)


def test_a_tokenizer_is_loaded_again_only_when_its_files_change(tok, in_tmp):
    tok.save("mine")
    first = subword.loading.load_cached("mine")
    assert subword.loading.load_cached("mine") is first
    train(words={"zq": 2}).save("mine")
    assert subword.show("zq", ["mine"]).rows[0]["pieces"] == ["zq"]


def test_the_command(tok, in_tmp):
    tok.save("mine")
    view = subword.show("猫 cat", {"a": tok})
    assert run("show", "猫 cat", "a=mine").stdout == f"{view}\n"
    assert run("show", "-", "a=mine", stdin="\ufeff猫 cat\r\n".encode()).stdout == f"{view}\n"
    assert (
        json.loads(run("show", "猫 cat", "mine", "--json").stdout)[0]["ids"] == view.rows[0]["ids"]
    )
    assert "not UTF-8" in run("show", "-", "mine", stdin=b"\xff").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_only_adds_to_a_terminal(tok, in_tmp, no_color):
    tok.save("mine")
    screen, program = os.openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm", "COLUMNS": "100"}
    command = [sys.executable, "-m", "subword", "show", "a cat", "mine"]
    subprocess.run(command, stdout=program, env=env, check=True)
    printed = os.read(screen, 4096).decode().replace("\r\n", "\n")
    os.close(screen), os.close(program)
    assert ("\x1b[" in printed) != bool(no_color)
    assert re.sub("\x1b.*?m", "", printed) == f"{subword.show('a cat', 'mine')}\n"
