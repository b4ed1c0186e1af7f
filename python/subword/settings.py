"""The choices that decide what training learns."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from subword.checks import one_of, whole_number
from subword.errors import OptionError

MODELS = ("bpe",)
SPLITS = ("default", "gpt2", "gpt4", "whitespace")
NORMAL_FORMS = ("nfc", "nfkc")
ROLES = ("eos", "bos", "pad", "unk", "cls", "sep", "mask")

END_OF_TEXT = "<|endoftext|>"
BYTE_TOKENS = 256

_USUAL_NAMES = {
    "eos": (END_OF_TEXT, "</s>", "<eos>"),
    "bos": ("<s>", "<bos>"),
    "pad": ("<pad>", "[PAD]", END_OF_TEXT),
    "unk": ("<unk>", "[UNK]"),
    "cls": ("[CLS]",),
    "sep": ("[SEP]",),
    "mask": ("<mask>", "[MASK]"),
}

SpecialTokens = Mapping[str, str] | Iterable[str | Mapping[str, str]]


class Settings(NamedTuple):
    """Checked settings, as the core takes them and `subword.json` records them."""

    model: str
    merges: int
    split: str | None
    pattern: str | None
    whole_chars: bool
    normalize: str | None
    lowercase: bool
    special_tokens: list[str]
    min_count: int
    max_token_bytes: int | None


def merges_wanted(merges: int | None, vocab_size: int | None, special_tokens: int) -> int:
    if merges is not None and vocab_size is None:
        return whole_number("merges", merges, 0)
    if merges is not None or vocab_size is None:
        raise OptionError("give either merges (--merges 32000, say) or vocab_size, but not both")
    fixed = BYTE_TOKENS + special_tokens
    if whole_number("vocab_size", vocab_size, 0) < fixed:
        raise OptionError(
            f"vocab_size must be at least {fixed}, to hold the {BYTE_TOKENS} bytes"
            f" and the special tokens, not {vocab_size}"
        )
    return int(vocab_size) - fixed


def split_name(split: str | None, pattern: str | None) -> str | None:
    if pattern is None:
        one_of("split", "default" if split is None else split, SPLITS)
        return split or "default"
    if split is not None:
        raise OptionError("give either split or pattern, but not both")
    _check_text("pattern", pattern)
    return None


def special_texts_and_roles(special: SpecialTokens | None) -> tuple[list[str], dict[str, str]]:
    """The distinct special tokens in order, and the roles that were given to them."""
    if special is None:
        return [END_OF_TEXT], {}
    # A set has no order, so ids would differ from run to run.
    if isinstance(special, str | set | frozenset):
        raise TypeError(f"special_tokens must be a list or a {{role: text}} dict, not {special!r}")
    texts: list[str] = []
    roles: dict[str, str] = {}
    for item in [special] if isinstance(special, Mapping) else special:
        if isinstance(item, Mapping):
            roles.update(item)
            texts.extend(item.values())
        else:
            texts.append(item)
    for role in roles:
        one_of("a special token's role", role, ROLES)
    for text in texts:
        _check_text("a special token", text)
    return list(dict.fromkeys(texts)), roles


def default_roles(special_tokens: Container[str]) -> dict[str, str]:
    """The roles that special tokens have by their usual names."""
    return {
        role: name
        for role, names in _USUAL_NAMES.items()
        for name in reversed(names)
        if name in special_tokens
    }


def _check_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {text!r}")
    if any("\ud800" <= char <= "\udfff" for char in text):
        raise OptionError(f"{name} must be valid Unicode, and {text!r} has a lone surrogate")
