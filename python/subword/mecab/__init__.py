"""Running MeCab for the core.

A request is passages with NUL between them. Its reply is the same with a space after each word.
"""

from __future__ import annotations

import functools
import json
import shlex
from collections import deque
from typing import TYPE_CHECKING, Any

from subword import _core
from subword.errors import OptionError
from subword.mecab.dictionaries import Dictionaries

if TYPE_CHECKING:
    from concurrent.futures import Future

    from subword.workers import Pool

__all__ = ["Analyzer", "Dictionaries", "Job", "analyzer_of", "with_mecab"]

PROCESS_BYTES = 1 << 20
"""MeCab reads less than this sooner than processes would start."""


class Analyzer:
    """MeCab with one set of dictionaries."""

    def __init__(self, dictionaries: Dictionaries) -> None:
        # With the record in the key, a file that was rebuilt is opened anew.
        self.key = (shlex.join(dictionaries.arguments()), repr(dictionaries.record))
        _open(*self.key)

    def reply(self, request: bytes) -> bytes:
        return _reply(self.key, request)

    def start(self, threads: int) -> Job:
        return Job(self.key, threads)


def analyzer_of(settings: str) -> Analyzer:
    """For a core's MeCab settings."""
    return Analyzer(Dictionaries.recall(json.loads(settings)["dictionary"]))


def with_mecab(core: _core.Tokenizer) -> _core.Tokenizer:
    """Readies a core to encode, if it needs MeCab for that."""
    if core.mecab:
        core.use_mecab(analyzer_of(core.mecab))
    return core


class Job:
    """Many requests, answered in order. Once there are enough, processes share them."""

    def __init__(self, key: tuple[str, str], threads: int) -> None:
        self.lead_bytes = PROCESS_BYTES * max(2, threads // 2) if threads > 1 else 0
        """How much should be submitted and not yet answered."""
        self._key = key
        self._threads = threads
        self._bytes = 0
        self._pool: Pool | None = None
        self._unsent: deque[bytes] = deque()
        self._sent: deque[Future[bytes]] = deque()

    def submit(self, request: bytes) -> None:
        self._unsent.append(request)
        self._bytes += len(request)
        if self._pool is None and self._threads > 1 and self._bytes > PROCESS_BYTES:
            from subword import workers

            self._pool = workers.shared_pool(self._threads) if workers.can_start() else None
        self._send()

    def _send(self) -> None:
        # One long document makes all its requests at once, and sent ones are hard to take back.
        while self._pool and self._unsent and len(self._sent) < 8 * self._threads:
            work = functools.partial(_reply, self._key, self._unsent.popleft())
            self._sent.append(self._pool.submit(work))

    def next_reply(self) -> bytes:
        if self._pool is None:
            return _reply(self._key, self._unsent.popleft())
        reply = self._pool.result(self._sent.popleft())
        self._send()
        return reply


def _reply(key: tuple[str, str], request: bytes) -> bytes:
    return "\0".join(map(_open(*key).parse, request.decode().split("\0"))).encode()


@functools.lru_cache(maxsize=8)
def _open(arguments: str, _record: str) -> Any:
    import fugashi

    try:
        tagger = fugashi.GenericTagger(f"{arguments} -Owakati", quiet=True)
    except RuntimeError:
        raise OptionError(
            f"MeCab cannot start with {arguments}. Is a file damaged, or was the user dictionary"
            " built for another dictionary? Build it again with fugashi-build-dict"
        ) from None
    for info in tagger.dictionary_info:
        if info["charset"].lower().replace("-", "").replace("_", "") != "utf8":
            raise OptionError(
                f"{info['filename']} is in {info['charset']}. Build it again in UTF-8 (-t utf8)"
            )
    return tagger
