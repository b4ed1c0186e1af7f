"""The tokenizers that the tests run: published ones, and small ones of other models' shapes."""

import json
import os
import subprocess
import unicodedata
from functools import cache

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

import subword
from subword import hub
from support import CODE, HARD_TEXTS, PATTERNS, ROOT, SAMPLE

PUBLISHED = [
    "mbert",
    "google-bert/bert-base-uncased",
    "xlm-r",
    "t5",
    "gpt2",
    "FacebookAI/roberta-base",
    "answerdotai/ModernBERT-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
SPECIAL = ["<unk>", "<s>", "</s>"]


def is_old(char):
    """tokenizers 0.23 and 1.x differ on newer characters, and 1.x is the one to follow."""
    return unicodedata.ucd_3_2_0.category(char) not in ("Cn", "Cs") or char == "😀"


def without_new(text):
    return "".join(filter(is_old, text))


def unless_in_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def hub_file(name):
    try:
        return hub.fetch(name)
    except ConnectionError as error:
        unless_in_ci(str(error))


def _trained(model, trainer, normalizer=None, pre_tokenizer=None, decoder=None, byte_tokens=False):
    tokenizer = Tokenizer(model)
    for name, part in [
        ("normalizer", normalizer),
        ("pre_tokenizer", pre_tokenizer),
        ("decoder", decoder),
    ]:
        if part is not None:
            setattr(tokenizer, name, part)
    special = SPECIAL + (BYTE_TOKENS if byte_tokens else [])
    trainer.special_tokens, trainer.vocab_size, trainer.show_progress = special, 1800, False
    tokenizer.train_from_iterator([*SAMPLE.split("\n"), *CODE[:30_000].split("\n")], trainer)
    # The byte tokens belong to the model alone.
    spec = json.loads(tokenizer.to_str())
    spec["added_tokens"] = spec["added_tokens"][: len(SPECIAL)]
    spec["model"]["byte_fallback"] = byte_tokens
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A <s>:1 $B:1", special_tokens=[("<s>", 1)]
    )
    return tokenizer


def _byte_level(*splits, normalizer=None, prefix=False, **options):
    last = pre.ByteLevel(add_prefix_space=prefix, use_regex=not splits)
    trainer = trainers.BpeTrainer(initial_alphabet=pre.ByteLevel.alphabet())
    steps = pre.Sequence([*splits, last])
    return _trained(models.BPE(**options), trainer, normalizer, steps, decoders.ByteLevel())


def _char_bpe(normalizer, pre_tokenizer, *strip):
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), *strip]
    model = models.BPE(unk_token="<unk>", fuse_unk=True)
    decoder = decoders.Sequence(steps)
    return _trained(model, trainers.BpeTrainer(), normalizer, pre_tokenizer, decoder, True)


def _unigram(*parts, **options):
    return _trained(models.Unigram(), trainers.UnigramTrainer(unk_token="<unk>"), *parts, **options)


def _isolating(pattern):
    return pre.Split(Regex(pattern), "isolated")


def _roberta_with_prefix():
    tokenizer = _byte_level(prefix=True)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    return tokenizer


def _added_tokens():
    model, trainer = models.WordPiece(unk_token="<unk>"), trainers.WordPieceTrainer()
    parts = norm.BertNormalizer(), pre.BertPreTokenizer(), decoders.WordPiece()
    tokenizer = _trained(model, trainer, *parts)
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 1))
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True)])
    tokenizer.add_tokens(
        [
            AddedToken("<|end", rstrip=True, normalized=False),
            AddedToken("ねこ", single_word=True, normalized=False),
            AddedToken("Zürich"),
            AddedToken("\t", lstrip=True, rstrip=True, normalized=False),
            AddedToken("ab", single_word=True),
            AddedToken("😀", lstrip=True, rstrip=True),
        ]
    )
    return tokenizer


def _split(behavior, invert=False):
    steps = pre.Sequence([pre.Split(Regex(r"[\s.。]"), behavior, invert), pre.Digits()])
    return _trained(models.BPE(unk_token="<unk>"), trainers.BpeTrainer(), None, steps)


_SPACES = norm.Replace(" ", "▁")
_STRIP = decoders.Strip(" ", 1, 0)
_START = r"(?<!\n)^"

SHAPES = {
    "llama-2": lambda: _char_bpe(norm.Sequence([norm.Prepend("▁"), _SPACES]), None, _STRIP),
    "mistral": lambda: _char_bpe(None, pre.Metaspace(prepend_scheme="first", split=False), _STRIP),
    "gemma": lambda: _char_bpe(_SPACES, pre.Split(" ", "merged_with_previous")),
    "llama-3": lambda: _byte_level(_isolating(PATTERNS["gpt4"]), ignore_merges=True),
    "qwen": lambda: _byte_level(
        _isolating(PATTERNS["gpt4"].replace("{1,3}", "")), normalizer=norm.NFC()
    ),
    "deepseek": lambda: _byte_level(
        *map(_isolating, [r"\p{N}{1,3}", "[一-龥぀-ヿ]+", r" ?\p{L}+|\s+(?!\S)|\s+"])
    ),
    "llm-jp": lambda: _unigram(
        norm.Sequence([norm.Replace(Regex(_START), "▁"), _SPACES]),
        None,
        decoders.Sequence(
            [
                decoders.ByteFallback(),
                decoders.Replace(Regex("▁"), " "),
                decoders.Fuse(),
                decoders.Replace(Regex(_START + " "), ""),
            ]
        ),
        byte_tokens=True,
    ),
    "albert": lambda: _unigram(
        norm.Sequence(
            [
                norm.Strip(),
                norm.Replace(Regex(" {2,}"), " "),
                norm.NFKD(),
                norm.StripAccents(),
                norm.Lowercase(),
            ]
        ),
        pre.Metaspace(),
        decoders.Metaspace(),
    ),
    "fused-unknowns": lambda: _trained(
        models.BPE(unk_token="<unk>", fuse_unk=True), trainers.BpeTrainer(), None, pre.Whitespace()
    ),
    "no-unknown": lambda: _trained(
        models.BPE(), trainers.BpeTrainer(), None, pre.WhitespaceSplit()
    ),
    "roberta-with-prefix": _roberta_with_prefix,
    "added-tokens": _added_tokens,
    "merged-with-next": lambda: _split("merged_with_next"),
    "merged-with-previous": lambda: _split("merged_with_previous"),
    "contiguous": lambda: _split("contiguous", invert=True),
    "removed": lambda: _split("removed"),
}

ALL = [*PUBLISHED, *SHAPES]

TEXTS = [
    *HARD_TEXTS,
    "".join(HARD_TEXTS),
    SAMPLE,
    CODE[40_000:60_000],
    "<s>a </s> b ＜/s＞<unk> [CLS] [MASK]x  <mask> <extra_id_0><|im_end|> |||IP_ADDRESS|||",
    "Zürich ab abc _ab ねこ ねこだ <|end  x 😀  y ▁▁a▁b <0x41>",
]


@cache
def pair(name):
    """Our tokenizer and that of tokenizers 0.23, from the same file."""
    if name in SHAPES:
        reference = Tokenizer.from_str(SHAPES[name]().to_str())
        return subword.load(reference), reference
    reference = Tokenizer.from_file(str(hub_file(name)))
    reference.no_truncation()
    reference.no_padding()
    return subword.load(name), reference


def assert_others_agree(tok, folder, texts=TEXTS):
    """Saves `tok`, which must then give the same ids here, in tokenizers and in transformers."""
    from transformers import AutoTokenizer

    tok.save(folder)
    texts = list(map(without_new, texts))
    ids = [tok.encode(text, add_special_tokens=True, parse_special=True) for text in texts]
    again = subword.load(folder)
    assert (again.to_json(), again.sources) == (tok.to_json(), tok.sources)
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert [reference.encode(text).ids for text in texts] == ids
    auto = AutoTokenizer.from_pretrained(folder)
    assert auto(texts)["input_ids"] == ids
    assert (len(auto), auto.eos_token_id) == (tok.vocab_size, auto.eos_token and tok.eos_id)
    return texts, ids


_SCRIPT_FOR_1_X = """
import json, sys, tokenizers
assert tokenizers.__version__.startswith("1.")
reference = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
print(json.dumps([list(map(int, reference.encode(text).ids)) for text in json.load(sys.stdin)]))
"""


def ids_in_1_x(file, texts):
    """The ids, frame included, from tokenizers 1.x, which needs an environment of its own."""
    python = ROOT / ".venv-reference" / "bin" / "python"
    if not python.exists():
        unless_in_ci("`make test` sets up the environment with tokenizers 1.x")
    command = [python, "-c", _SCRIPT_FOR_1_X, file]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
