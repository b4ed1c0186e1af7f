"""From a corpus to the word counts that training and extending learn from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from subword import _core, mixing
from subword.checks import optional_number, whole_number
from subword.corpus import Input
from subword.corpus.sources import Sources
from subword.errors import InputError
from subword.folder import Json
from subword.mixing import Mix
from subword.progress import Callback

Update = Callable[[int], object]


def count(
    counts: _core.Counts,
    sources: Sources,
    mix: Mix | None,
    sample: int | None,
    seed: int,
    report: Callback,
) -> Json:
    """Fills `counts`, and returns what subword.json records of the corpus."""
    seed = whole_number("seed", seed, 0)
    sample = optional_number("sample", sample, 1)
    inputs = {"": sources.together()} if mix is None else sources.apart()
    weigh = partial(mixing.weights, 1 if mix is None else mixing.checked(mix, inputs))

    sizes: dict[str, int] = {}
    for name, source, update in in_turn(inputs, report):
        if sample is None:
            sizes[name], has_words = counts.count(source, update)
        else:
            sizes[name] = counts.draw_sample(source, sample, seed, update)
            has_words = sizes[name] > 0
            # Each new source only lowers the others' budgets, so memory stays within two samples.
            counts.shrink_samples(mixing.budgets(sample, weigh(sizes), list(sizes.values())))
        if not has_words:
            raise source.empty_error()
        update(sizes[name])

    used = list(sizes.values())
    record: Json = {"bytes": sum(used)}
    if sample is not None:
        used = _count_samples(counts, sizes, sample, report)
        record = {"bytes": sum(used), "sampled_from": record["bytes"], "seed": seed}
    if mix is not None:
        factors, unit = mixing.factors(weigh(sizes), used)
        counts.mix(factors, unit)
        record["shares"] = list(mixing.Shares.of(sizes, used, factors))
    return record


def in_turn(inputs: Mapping[str, Input], report: Callback) -> Iterator[tuple[str, Input, Update]]:
    """Each source, with a function that reports on it as a part of all of them."""
    sizes = [source.size for source in inputs.values()]
    total = None if None in sizes else sum(filter(None, sizes))
    done = dict.fromkeys(inputs, 0)

    def report_part(name: str, phase: str, own: int, _: int | None) -> None:
        done[name] = own
        report(phase, sum(done.values()), total)

    for name, source in inputs.items():
        update = partial(source.report, partial(report_part, name))
        update(0)
        yield name, source, update


def _count_samples(
    counts: _core.Counts, sizes: Mapping[str, int], sample: int, report: Callback
) -> list[int]:
    used: list[int] = []
    total = min(sample, sum(sizes.values()))
    for name in sizes:
        size, has_words = counts.count_sample(
            lambda done: report("counting", sum(used) + done, total)
        )
        if not has_words:
            raise InputError(
                f"a sample of {sample:,} bytes has no room for any words of {name or 'the text'}."
                " sample is in bytes: raise it"
            )
        used.append(size)
    report("counting", total, total)
    return used
