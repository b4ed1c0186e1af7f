"""Ways in which other trainers fail their users."""

import random
import signal
import subprocess
import sys
import threading

import pytest

import subword
from support import CODE, SAMPLE, learned, run, tokens_of, train


def test_characters_that_training_never_saw_survive():
    tok = train(texts=["plain words"] * 2)
    assert tok.decode(tok.encode("plain 猫 Words")) == "plain 猫 Words"


def test_counts_past_32_bits_do_not_wrap():
    tok = train(words={"ab": 3_000_000_000, "cd": 5, "abc": 2**40})
    assert learned(tok)[0] == ((b"a", b"b"), 2**40 + 3_000_000_000)
    assert train(words={"ab": 3_000_000_000, "cd": 5}).merges[0] == (b"a", b"b")


@pytest.mark.parametrize("letters", ["a", "abcdefghij"])
def test_one_word_of_a_million_letters(letters):
    word = "".join(random.Random(1).choices(letters, k=1_000_000))
    tok = train(texts=[word])
    assert max(map(len, tokens_of(tok))) in range(4, 257)
    ids = tok.encode(word)
    assert len(ids) < len(word) / 3
    assert tok.decode(ids) == word


def test_max_token_bytes_is_reached_and_can_be_lifted():
    assert max(map(len, tokens_of(train(texts=["a" * 4096])))) == 256
    assert max(map(len, tokens_of(train(texts=["a" * 4096], max_token_bytes=None)))) == 2048


@pytest.mark.parametrize("documents", [None, "lines"])
def test_a_70_kb_line_is_used(in_tmp, documents):
    (in_tmp / "a.txt").write_text("short\n" + "qz " * 24_000 + "\n")
    assert learned(train("a.txt", documents=documents))[0] == ((b"q", b"z"), 24_000)


def test_special_tokens_are_cut_out_before_counting():
    tok = train(texts=["<|endoftext|>".join(["cat"] * 50)])
    assert tokens_of(tok) == [b"at", b"cat"]


def test_a_file_and_the_same_string_agree_and_learn_blank_lines(in_tmp):
    text = (SAMPLE + "one\n\ntwo\n\n" + CODE) * 3
    (in_tmp / "a.txt").write_bytes(text.encode())
    tok = train("a.txt")
    assert learned(tok) == learned(train(texts=[text]))
    assert b"\n\n" in tokens_of(tok)


def test_the_same_run_twice_gives_identical_files(in_tmp):
    (in_tmp / "a.txt").write_bytes((SAMPLE + CODE).encode())
    for output in "xy":
        assert run("train", "a.txt", "--merges", 2000, "-o", output).returncode == 0
    x, y = ({file.name: file.read_bytes() for file in (in_tmp / o).iterdir()} for o in "xy")
    assert x == y


def test_vocab_size_is_never_exceeded_and_a_shortfall_is_explained():
    assert subword.train(texts=[SAMPLE], vocab_size=500).vocab_size == 500
    with pytest.warns(subword.ShortfallWarning, match="only 2 of 243 .* min_count"):
        assert subword.train(texts=["cat"] * 2, vocab_size=500).vocab_size == 259


def test_a_bom_and_crlf_change_nothing(in_tmp):
    (in_tmp / "a.txt").write_bytes(("\ufeff" + SAMPLE.replace("\n", "\r\n")).encode())
    assert learned(train("a.txt", min_count=1)) == learned(train(texts=[SAMPLE], min_count=1))


@pytest.mark.parametrize(
    ("encoding", "line"), [("shift_jis", 3), ("utf-16", 1), ("utf-16-le", 1), ("utf-16-be", 1)]
)
def test_another_encoding_is_reported_with_file_line_and_flag(in_tmp, encoding, line):
    text = "title\n\n吾輩は猫である。\n" * 3
    (in_tmp / "old.txt").write_bytes(text.encode(encoding))
    with pytest.raises(subword.InputError, match=f"old.txt, line {line}: .*--encoding"):
        train("old.txt")
    assert learned(train("old.txt", encoding=encoding)) == learned(train(texts=[text]))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_a_command_that_would_never_end_and_leaves_nothing(in_tmp, ctrl_c):
    command = [sys.executable, "-m", "subword", "train", "-", "--merges", "100"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(CODE.encode() * 10)
        process.send_signal(signal.SIGINT)
        with pytest.raises(BrokenPipeError):
            for _ in range(10_000):
                process.stdin.write(CODE.encode())
        assert process.wait() == 130
        assert process.stderr.read().split() == [b"Error:", b"interrupted"]
    assert list(in_tmp.iterdir()) == []


def test_ctrl_c_is_answered_during_the_merges_and_not_after_them(ctrl_c):
    rng = random.Random(1)
    text = rng.randbytes(2_000_000).hex().translate(str.maketrans("0123456789", "ghijklmnop"))
    done = []

    def progress(phase, merges, total):
        if phase == "merging":
            done.append(merges)
            if len(done) == 1:
                threading.Timer(0.001, signal.raise_signal, [signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        train(texts=[text], merges=1_000_000, min_count=1, progress=progress)
    assert done[-1] < 1_000_000
