"""Slow versions that are plainly right, to judge the fast ones."""

import functools
import operator
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise

import fugashi
import regex
from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
BYTE_ORDER = [bytes([b]) for b in _PRINTABLE + [b for b in range(256) if b not in _PRINTABLE]]

JAPANESE = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Han}ーｰ]")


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


def replace(tokens, pair, join=operator.add):
    out, at = [], 0
    while at < len(tokens):
        is_pair = tuple(tokens[at : at + 2]) == pair
        out.append(join(*pair) if is_pair else tokens[at])
        at += 1 + is_pair
    return out


def encode(word, merges):
    """The tokens of one word: its bytes, after every merge in turn."""
    tokens = [bytes([b]) for b in word.encode()]
    for pair in merges:
        tokens = replace(tokens, pair)
    return tokens


def train_on_chars(words, merges, *, prefix="", score="frequency", min_count=2, max_bytes=256):
    """Character BPE or, with the prefix ##, WordPiece. Returns `(left, right, count)` in order.

    A word that is `(text,)` is the rest of a longer one.
    """
    chars = sorted({char for word in words for char in "".join(word)})
    ids = {token: id_ for id_, token in enumerate([*chars, *(prefix + char for char in chars)])}
    spelled = []
    for word, count in words.items():
        tokens = [prefix + char for char in "".join(word)]
        spelled.append((tokens if isinstance(word, tuple) else [word[0], *tokens[1:]], count))

    def join(left, right):
        return left + right[len(prefix) :]

    def allowed(left, right):
        is_first = not (prefix and left.startswith(prefix))
        text = join(left, right) if is_first else join(left, right)[len(prefix) :]
        return len(text.encode()) <= max_bytes and not (is_first and text[:2] == prefix)

    result = []
    while len(result) < merges:
        singles, pairs = Counter(), Counter()
        for tokens, count in spelled:
            for token in tokens:
                singles[token] += count
            for pair in pairwise(tokens):
                pairs[pair] += count
        ranked = []
        for (left, right), count in pairs.items():
            divisor = {
                "frequency": 1,
                "likelihood": singles[left] * singles[right],
                "sum": singles[left] + singles[right],
            }[score]
            if count >= min_count and allowed(left, right):
                ranked.append((-Fraction(count, divisor), ids[left], ids[right], left, right))
        if not ranked:
            break
        best = min(ranked)[3:]
        result.append((*best, pairs[best]))
        ids[join(*best)] = len(chars) * 2 + len(result)
        spelled = [(replace(tokens, best, join), count) for tokens, count in spelled]
    return result


@functools.cache
def tagger():
    return fugashi.Tagger()


def mecab_edges(text):
    """Where fugashi's words start and end."""
    edges, at = set(), 0
    for word in tagger()(text.replace("\0", " ")):
        start = text.index(word.surface, at)
        at = start + len(word.surface)
        edges |= {start, at}
    return edges


def japanese_cuts(text):
    """MeCab's cuts in each line that are beside kana or Han, and between graphemes."""
    cuts = set()
    for line in regex.finditer(r"[^\r\n]+", text):
        graphemes = {match.start() for match in regex.finditer(r"\X|$", line[0])}
        for at in mecab_edges(line[0]) & graphemes:
            if JAPANESE.search(line[0][max(at - 1, 0) : at + 1]):
                cuts.add(line.start() + at)
    return cuts


def mecab_words(pattern, text):
    """The words of the pattern, cut further by `japanese_cuts`."""
    edges = {0, *accumulate(map(len, split(pattern, text))), *japanese_cuts(text)}
    return [text[start:end] for start, end in pairwise(sorted(edges))]


def straddles(token):
    """Whether it has part of a character, and any of another."""
    parts = regex.findall(
        r"(?s)[^\udc80-\udcff]|.[\udc80-\udcbf]*", token.decode(errors="surrogateescape")
    )
    return not is_text(token) and len(parts) > 1


def continue_merges(spelled, ids, merges, allowed, min_count=2):
    """More merges for `(tokens, count)` pairs, after the tokens that have `ids`."""
    ids, next_id, result = dict(ids), max(ids.values()) + 1, []
    while len(result) < merges:
        counts = Counter()
        for tokens, count in spelled:
            for pair in pairwise(tokens):
                counts[pair] += count
        pairs = [
            (left, right)
            for (left, right), count in counts.items()
            if count >= min_count and left + right not in ids and allowed(left, right)
        ]
        if not pairs:
            break
        best = min(pairs, key=lambda pair: (-counts[pair], ids[pair[0]], ids[pair[1]]))
        ids[best[0] + best[1]] = next_id + len(result)
        result.append((best, counts[best]))
        spelled = [(replace(tokens, best), count) for tokens, count in spelled]
    return result
