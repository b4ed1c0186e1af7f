"""The metrics by their definitions, one token at a time, for words with no punctuation."""

import math
from collections import Counter
from functools import cache

import fugashi
import regex


@cache
def tagger():
    return fugashi.Tagger("-Owakati")


def word_spans(line):
    if not regex.search(r"[\p{Hiragana}\p{Katakana}]", line):
        return [found.span() for found in regex.finditer(r"[\p{L}\p{M}\p{N}]+|\S", line)]
    spans, at = [], 0
    for word in tagger().parse(line).split():
        at = line.index(word, at) + len(word)
        spans.append((at - len(word), at))
    return spans


def is_whole(tok, id_):
    return "\ufffd" not in tok.decode_bytes([id_]).decode(errors="replace")


def line_sums(tok, line):
    found = tok.tokenize(line)
    solid = {at for at, char in enumerate(line) if not char.isspace()}
    tokens = [set(range(*span)) for span in found.offsets]
    words = [set(range(*span)) for span in word_spans(line)]
    unknown = [own for own, id_ in zip(tokens, found.ids, strict=True) if id_ == tok.unk_id]
    kept = set().union(*tokens) - set().union(*unknown)

    def cuts(parts):
        """Where whitespace lies between two characters, any cut in it is the same cut."""
        edges = {edge for part in parts for edge in (min(part), max(part) + 1)}
        return {sum(at < edge for at in solid) for edge in edges} - {0, len(solid)}

    groups = []
    for own in filter(None, tokens):
        groups.append(own | (groups.pop() if groups and groups[-1] & own else set()))
    inside_chars = sum(map(bool, tokens)) - len(groups)
    return Counter(
        tokens=len(tokens),
        bytes=len(line.encode()),
        chars=len(line),
        solid=len(solid),
        lost=len(solid - kept),
        round_trips=tok.decode(found.ids) == line,
        words=len(words),
        continued=sum(sum(bool(word & own) for own in tokens) > 1 for word in words),
        crossing=sum(sum(bool(word & own) for word in words) > 1 for own in tokens),
        partial=sum(not is_whole(tok, id_) for id_ in found.ids),
        cuts=len(cuts(groups)) + inside_chars + len(cuts(words)),
        shared=len(cuts(groups) & cuts(words)),
    )


def metrics(tok, lines):
    sums = sum((line_sums(tok, line) for line in lines), Counter())
    uses = Counter(id_ for line in lines for id_ in tok.encode(line))
    n = sums["tokens"]
    power_sum = sum((count / n) ** 2.5 for count in uses.values())
    return {
        "tokens": n,
        "bytes_per_token": sums["bytes"] / n,
        "chars_per_token": sums["chars"] / n,
        "lost_chars": sums["lost"] / sums["solid"],
        "round_trip": sums["round_trips"] / len(lines),
        "fertility": n / sums["words"],
        "continued_words": sums["continued"] / sums["words"],
        "boundary_f1": 2 * sums["shared"] / sums["cuts"] if sums["cuts"] else 1,
        "crossing": sums["crossing"] / n,
        "partial_tokens": sums["partial"] / n,
        "renyi_efficiency": math.log(power_sum) / (-1.5 * math.log(tok.vocab_size)),
        "vocab_used": len(uses) / tok.vocab_size,
    }
