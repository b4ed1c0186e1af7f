"""Slow versions that are plainly right, to judge the fast ones."""

from collections import Counter
from itertools import pairwise

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_ORDER = [bytes([b]) for b in _PRINTABLE + [b for b in range(256) if b not in _PRINTABLE]]


def split(pattern, text):
    """The words of `text`, according to Oniguruma."""
    return [word for word, _ in Split(Regex(pattern), "isolated").pre_tokenize_str(text)]


def train(words, merges, *, whole_chars=True, min_count=2, max_token_bytes=256, banned=()):
    """Recounts every pair for each merge. Returns `((left, right), count)` in order."""
    ids = {token: id_ for id_, token in enumerate(BYTE_ORDER)}
    spelled = [([bytes([b]) for b in word.encode()], count) for word, count in words.items()]

    def allowed(left, right):
        if left + right in banned or len(left + right) > (max_token_bytes or float("inf")):
            return False
        return not whole_chars or keeps_chars_whole(left, right)

    result = []
    while len(result) < merges:
        counts = Counter()
        for tokens, count in spelled:
            for pair in pairwise(tokens):
                counts[pair] += count
        pairs = [pair for pair in counts if counts[pair] >= min_count and allowed(*pair)]
        if not pairs:
            break
        best = min(pairs, key=lambda pair: (-counts[pair], ids[pair[0]], ids[pair[1]]))
        result.append((best, counts[best]))
        ids[best[0] + best[1]] = len(ids)
        spelled = [(replace(tokens, best), count) for tokens, count in spelled]
    return result


def keeps_chars_whole(left, right):
    if is_text(left) and is_text(right):
        return True
    starts_one_char = (
        left[0] >= 0xC0 and left.decode(errors="replace") == "\ufffd" and not is_text(left)
    )
    return starts_one_char and len(right) == 1 and 0x80 <= right[0] < 0xC0


def is_text(data):
    return data.decode(errors="ignore").encode() == data


def replace(tokens, pair):
    out, at = [], 0
    while at < len(tokens):
        width = 2 if tuple(tokens[at : at + 2]) == pair else 1
        out.append(b"".join(tokens[at : at + width]))
        at += width
    return out


def encode(word, merges):
    """The tokens of one word: its bytes, after every merge in turn."""
    tokens = [bytes([b]) for b in word.encode()]
    for pair in merges:
        tokens = replace(tokens, pair)
    return tokens
