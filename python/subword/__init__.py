"""A fast, exact tokenizer workbench.

>>> import subword
>>> tok = subword.train(texts=["low lower lowest"] * 2, merges=3)
>>> tok.tokenize("low lows").pieces
['low', ' low', 's']
"""

from subword._core import VERSION as __version__
from subword.comparison import Comparison, compare
from subword.design import Derived, Finding, Findings, Sweep, extend, lint, prune, sweep
from subword.errors import Error, InputError, LoadError, OptionError, ShortfallWarning
from subword.explanation import Explanation, History
from subword.loading import load
from subword.mixing import Shares
from subword.results import Batch, DecodeStream, Tokens
from subword.tokenizer import Tokenizer
from subword.training import train
from subword.view import View, show

__all__ = [
    "Batch",
    "Comparison",
    "DecodeStream",
    "Derived",
    "Error",
    "Explanation",
    "Finding",
    "Findings",
    "History",
    "InputError",
    "LoadError",
    "OptionError",
    "Shares",
    "ShortfallWarning",
    "Sweep",
    "Tokenizer",
    "Tokens",
    "View",
    "__version__",
    "compare",
    "extend",
    "lint",
    "load",
    "prune",
    "show",
    "sweep",
    "train",
]
