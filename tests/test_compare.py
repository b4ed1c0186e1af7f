"""What `compare` takes, how it ranks, and what it saves."""

import csv
import json
import pickle
import re
from pathlib import Path

import pytest

import subword
from models import hub_file
from support import SAMPLE, run, tags_and_text, train

HOSTILE = ["<script>alert(1)</script>", "=1+1", "\x1b[31mred", '"><img src=x>', "$a_b$ {{7*7}} -->"]


@pytest.fixture(scope="module")
def lossy():
    return train(texts=["the cat sat"] * 2, model="wordpiece")


@pytest.fixture
def defaults():
    for name in ("mbert", "xlm-r", "t5"):
        hub_file(name)


def test_with_nothing_it_uses_the_defaults_and_says_so(defaults):
    result = subword.compare()
    rows = {(row["tokenizer"], row["source"]): row for row in result.rows}
    assert rows["t5", "ja"]["lost_chars"] > 0.9
    assert rows["t5", "ja"]["tokens"] < rows["xlm-r", "ja"]["tokens"]
    assert (result.ranking, result.flagged) == (["xlm-r", "mbert"], ["t5"])
    assert (
        rows["mbert", "ja"]["parity"]
        == rows["mbert", "ja"]["tokens"] / rows["mbert", "en"]["tokens"]
    )
    assert "built-in sample" in str(result)
    assert "built-in sample" in result._repr_html_()


def test_a_tokenizer_that_loses_text_is_never_ranked(tok, lossy):
    result = subword.compare({"lossy": lossy, "whole": tok}, texts=["ねこねこ the cat いぬ"])
    assert result.rows[0]["tokens"] < result.rows[1]["tokens"]
    assert (result.ranking, result.flagged) == (["whole"], ["lossy"])
    assert re.match(r"1  whole .*\n!  lossy .* loses 50.0% of texts\n", str(result))
    assert result.lost_characters == {"lossy": {"ね": 2, "こ": 2, "い": 1, "ぬ": 1}, "whole": {}}
    assert subword.compare(lossy, texts=["猫"]).ranking == []


@pytest.mark.parametrize(("known", "flagged"), [(99, []), (98, ["WordPiece"])])
def test_the_line_is_at_one_percent(lossy, known, flagged):
    assert subword.compare(lossy, texts=["a " * known + "猫"]).flagged == flagged


def test_disagreements_are_the_widest_distinct_lines():
    pair = {"a": train(words={"a" * 32: 2}), "b": train(words={"b" * 32: 2})}
    lines = ["xyz", "a" * 8, "", "b" * 32, "a" * 8, *("a" * n for n in (2, 3, 4, 16))]
    found = subword.compare(pair, texts=lines).disagreements
    assert [one["line"] for one in found] == [4, 9, 2, 8, 6]
    assert (found[0]["text"], found[0]["tokens"]) == ("b" * 32, {"a": 32, "b": 1})


def test_overlap_and_scripts_look_past_word_markers(in_tmp):
    Path("vocab.txt").write_text(
        "[UNK]\n[CLS]\n[SEP]\nab\n##ab\n##猫\n猫だ\n7\n!\nмир\n", encoding="utf-8"
    )
    lineup = {"w": subword.load("vocab.txt", lowercase=False), "b": train(words={" ab": 2})}
    result = subword.compare(lineup, texts=["ab"])
    assert result.scripts["w"] == {"Latin": 2, "Special": 3} | dict.fromkeys(
        ["Han", "Kana", "Digits", "Symbols", "Cyrillic"], 1
    )
    assert result.scripts["b"]["Partial"] == 128
    assert [(one["shared"], one["share_of_first"]) for one in result.overlap] == [(3, 3 / 6)]


def test_sources_and_their_names(tok, in_tmp):
    Path("p").mkdir()
    for name, text in {"de": "eins\nzwei\n", "en": "one\ntwo\n"}.items():
        Path(f"p/{name}.txt").write_text(text)

    def names(corpus, **options):
        return [row["source"] for row in subword.compare(tok, corpus, **options).rows]

    assert names("p") == ["p"]
    assert names(["p/de.txt", "p/en.txt"]) == ["corpus"]
    assert names("p", parallel=True) == ["en", "de"]
    assert names(["p/de.txt", "p/en.txt"], parallel=True) == ["de", "en"]
    assert names({"x": "p/de.txt", "y": "p/e*"}, parallel=True) == ["x", "y"]
    assert subword.compare(tok, "p").rows[0]["parity"] is None


def test_tokenizers_and_their_names(tok, in_tmp):
    tok.save("mine")
    lineup = [tok, tok, "mine", pickle.loads(pickle.dumps(subword.load(Path("mine"))))]
    names = [row["tokenizer"] for row in subword.compare(lineup, texts=["a"]).rows]
    assert names == ["byte-level BPE", "byte-level BPE (2)", "mine", "mine (2)"]


def test_a_file_as_people_save_it_gives_the_same_rows(tok, in_tmp):
    lines = [line for line in SAMPLE.split("\n") if line]
    Path("A.TXT").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    Path("b.jsonl").write_text("".join(json.dumps({"text": line}) + "\n" for line in lines))
    clean = subword.compare(tok, texts={"s": iter(lines)}).rows
    assert subword.compare(tok, {"s": "A.TXT"}).rows == clean
    assert subword.compare(tok, {"s": "b.jsonl"}).rows == clean


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (
            {"texts": {"a": ["x", "y"], "b": ["x"]}, "parallel": True},
            subword.InputError,
            "a has 2 lines and b has 1",
        ),
        ({"texts": [""]}, subword.InputError, "no text"),
        ({"texts": {}}, subword.OptionError, "sources"),
        ({"texts": "one text"}, TypeError, "in a list"),
        ({"texts": ["a"], "corpus": "a.txt"}, subword.OptionError, "not both"),
        ({"corpus": "missing.txt"}, FileNotFoundError, "missing.txt"),
        ({"texts": ["a"], "tokenizers": []}, subword.OptionError, "1 to 64"),
    ],
)
def test_mistakes_are_named(tok, options, error, message):
    with pytest.raises(error, match=message):
        subword.compare(**{"tokenizers": [tok]} | options)


def test_text_that_gives_no_tokens_has_no_ratios(lossy, in_tmp):
    result = subword.compare(lossy, texts={"a": [" "], "b": ["\x01"]}, parallel=True)
    assert [row["bytes_per_token"] for row in result.rows][:1] == [None]
    result.save("report.html")
    assert "nan" not in str(result) + result._json().lower()


def test_json_and_csv_hold_the_rows(tok, lossy, in_tmp):
    result = subword.compare({"whole": tok, "lossy": lossy}, texts=["the 猫"])
    result.save("out/R.JSON")
    result.save("out/r.csv")
    saved = json.loads(Path("out/R.JSON").read_bytes())
    assert (saved["version"], saved["rows"], saved["flagged"]) == (1, result.rows, ["lossy"])
    rows = list(csv.DictReader(Path("out/r.csv").read_text().splitlines()))
    assert [float(row["fertility"]) for row in rows] == [row["fertility"] for row in result.rows]
    assert [(row["rank"], row["flagged"]) for row in rows] == [("1", "False"), ("", "True")]
    with pytest.raises(subword.OptionError, match=r"\.html, \.json or \.csv"):
        result.save("out/r.xlsx")


def test_names_and_text_stay_text(tok, lossy, in_tmp):
    lineup = dict(
        zip(HOSTILE, [tok, lossy, train(words=dict.fromkeys(HOSTILE, 2))] * 2, strict=False)
    )
    result = subword.compare(lineup, texts=dict.fromkeys(HOSTILE, HOSTILE), parallel=True)
    for name in ("r.html", "r.csv", "r.json"):
        result.save(name)
    page, table, data = (
        Path(f"r.{kind}").read_text(encoding="utf-8") for kind in ("html", "csv", "json")
    )
    view = subword.show(" ".join(HOSTILE), lineup)
    for html in (page, result._repr_html_(), view._repr_html_()):
        tags, text = tags_and_text(html)
        assert not {"script", "img"} & tags
        assert all(name.replace("\x1b", r"\u001b") in text for name in HOSTILE)
    assert "\x1b" not in page + table + data + str(result) + str(view)
    cells = {cell for row in csv.reader(table.splitlines()) for cell in row}
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert json.loads(data)["rows"] == result.rows


def test_the_table_fits_the_screen(tok, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    text = str(subword.compare(tok, texts=["the cat"]))
    assert max(map(len, text.split("\n"))) <= 60
    assert all(label in text for label in ("bytes/token", "boundary F1", "vocab used"))


def test_the_command(tok, in_tmp):
    tok.save("mine")
    Path("en.txt").write_text("the cat\n")
    command = ["compare", "a=mine", "--on", "en=en.txt", "--on", "ja=-", "--parallel"]
    done = run(*command, "--json", "-o", "r.html", stdin="猫だ\n".encode())
    expected = subword.compare({"a": tok}, texts={"en": ["the cat"], "ja": ["猫だ"]}, parallel=True)
    assert json.loads(done.stdout)["rows"] == expected.rows
    assert "<svg" in Path("r.html").read_text(encoding="utf-8")
    again = run(*command, "-o", "r.html")
    assert (again.returncode, "--force" in again.stderr) == (1, True)
    assert run(*command, "-o", "r.pdf").returncode == 2
    assert run(*command, stdin="猫だ\n".encode()).stdout == f"{expected}\n"


def test_the_report_draws_the_part_of_a_long_line_that_differs(tok, tmp_path):
    lineup = {"mine": tok, "ascii": train(texts=[SAMPLE.encode("ascii", "ignore").decode()])}
    line = "0123456789" * 40 + "日本語の文章をトークンに" * 3
    subword.compare(lineup, texts=[line]).save(tmp_path / "report.html")
    _, text = tags_and_text((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "ク" in text
    assert f"mine {tok.count(line)}," in text


def test_the_csv_has_each_tokenizers_own_standing(tok, lossy, tmp_path):
    lineup = {"a": tok, "b": tok, "lossy": lossy}
    result = subword.compare(lineup, texts={"ja": ["猫"], "en": ["the cat"]}, parallel=True)
    result.save(tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8") as file:
        standings = [(row["rank"], row["flagged"]) for row in csv.DictReader(file)]
    assert standings == [("1", "False")] * 4 + [("", "True")] * 2
    assert result.rows[-1]["parity"] == 2
    assert re.search(r"lossy .* 100% +- ", str(result))


@pytest.mark.parametrize("names", [("arb_Arab.txt", "eng_Latn.txt"), ("news.ar", "news.en")])
def test_english_comes_first_under_its_usual_names(tok, tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("text\n")
    assert "en" in Path(subword.compare(tok, tmp_path, parallel=True).rows[0]["source"]).name


def test_slips_are_named(tok):
    assert "1 token\n" in str(subword.compare(tok, texts=["a"]))
    with pytest.raises(subword.OptionError, match="--on"):
        subword.compare([tok, "held-out.txt"])
    with pytest.raises(subword.InputError, match="no text in de"):
        subword.compare(tok, texts={"en": ["one"], "de": [""]})
