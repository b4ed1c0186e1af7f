"""Worker processes: when they start, where they work, and how they end."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import GRAPHEMES, SAMPLE, japanese_text, small_blocks, train

PRELUDE = """
import multiprocessing, os, sys, subword
tok = subword.train(texts=["吾輩は猫である。"] * 2, merges=9, mecab="always")
lines = ["吾輩は猫である。名前はまだ無い。"] * 50_000
expected = tok.encode(lines[0]) * len(lines)

def is_right():
    return tok.encode_batch(lines, threads=2).ids.tolist() == expected
"""

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="forks or sends signals")


def script(body):
    """Runs a file with no `__main__` guard, and returns what it prints."""
    Path("scripts").mkdir()
    Path("scripts/job.py").write_text(PRELUDE + textwrap.dedent(body), encoding="utf-8")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "scripts/job.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
@settings(max_examples=25)
@given(st.lists(japanese_text(*GRAPHEMES), max_size=8))
def test_results_do_not_depend_on_the_number_of_workers(model, texts):
    texts, options = [*texts, "猫"], {"model": model, "mecab": "always", "min_count": 1}
    alone = train(texts=texts, threads=1, **options)
    expected = [alone.encode(text) for text in texts]
    with small_blocks(32), pytest.MonkeyPatch.context() as patch:
        patch.setattr("subword.mecab.PROCESS_BYTES", 40)
        for threads in (2, 3):
            assert train(texts=texts, threads=threads, **options).to_json() == alone.to_json()
            assert alone.encode_batch(texts, threads=threads).tolist() == expected


def test_only_a_large_job_starts_processes_and_it_needs_no_main_guard(in_tmp):
    # A worker that looked in the working folder would take this for the standard library's.
    Path("tokenize.py").write_text("raise SystemExit('imported')")
    printed = script("""
        tok.encode_batch(lines[:1000])
        tok.encode_batch(lines, threads=1)
        tok.encode_batch(["no Japanese here"] * 500_000)
        print("loky" in sys.modules, is_right(), len(multiprocessing.active_children()))
        print("PYTHONSAFEPATH" in os.environ)
    """)
    assert printed == ["False", "True", "2", "False"]


@posix_only
def test_use_then_fork_then_use(in_tmp):
    printed = script("""
        print(is_right(), flush=True)
        for daemon in (False, True):
            child = multiprocessing.get_context("fork").Process(
                target=lambda: print(is_right(), flush=True), daemon=daemon
            )
            child.start()
            child.join()
        if os.fork() == 0:
            print(is_right(), flush=True)
            sys.exit()
        os.wait()
        print(is_right())
    """)
    assert printed == ["True"] * 5


@posix_only
def test_a_worker_that_dies_is_an_error_and_the_next_call_works(in_tmp):
    printed = script("""
        def killing():
            yield from lines
            os.kill(multiprocessing.active_children()[0].pid, 9)
            yield from lines * 10

        try:
            tok.encode_batch(killing(), threads=2)
        except subword.Error as error:
            print("worker process" in str(error), is_right())
    """)
    assert printed == ["True", "True"]


@posix_only
@pytest.mark.parametrize("times", [400, 2000])
def test_ctrl_c_ends_the_command_and_its_workers_quietly(in_tmp, ctrl_c, times):
    command = [
        sys.executable,
        "-m",
        "subword",
        "train",
        "-",
        "--merges=9",
        "--mecab",
        "--threads=2",
    ]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes, start_new_session=True) as process:
        process.stdin.write(SAMPLE.encode() * times)
        os.killpg(process.pid, signal.SIGINT)
        # This ends only when every process that shares the pipe has.
        assert process.communicate(timeout=60)[1].split() == [b"Error:", b"interrupted"]
    assert (process.returncode, list(in_tmp.iterdir())) == (130, [])


def test_an_interrupt_kills_sentencepieces_process(monkeypatch):
    import multiprocessing

    monkeypatch.setattr("subword.unigram.PROCESS_BYTES", 0)
    monkeypatch.setattr("subword.workers.POLL_SECONDS", 0.001)
    before, started = set(multiprocessing.active_children()), set()

    def progress(*_):
        started.update(set(multiprocessing.active_children()) - before)
        if started:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(texts=[SAMPLE], model="unigram", progress=progress)
    assert [process.is_alive() for process in started] == [False]


def test_threads_share_one_pool_and_may_outlive_the_main_one(in_tmp):
    printed = script("""
        import threading
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(4) as threads:
            print(all(threads.map(lambda _: is_right(), range(4))))
        print(len(multiprocessing.active_children()))

        def across_the_end():
            yield from lines
            started.set()
            threading.main_thread().join()
            yield from lines

        def late():
            ids = tok.encode_batch(across_the_end(), threads=2).ids
            print(ids.tolist() == expected * 2, is_right())

        started = threading.Event()
        threading.Thread(target=late).start()
        started.wait()
    """)
    assert printed == ["True", "2", "True", "True"]


@posix_only
def test_workers_end_with_a_parent_that_is_killed(in_tmp):
    texts = "(line or os.kill(os.getpid(), 9) for line in [*lines * 3, ''])"
    body = f"tok.encode_batch({texts}, threads=2)"
    Path("job.py").write_text(PRELUDE + body, encoding="utf-8")
    # This returns only when every process that shares the pipes has ended.
    result = subprocess.run([sys.executable, "job.py"], capture_output=True, timeout=30)
    assert result.returncode == -9
