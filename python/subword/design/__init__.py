"""Designing a vocabulary: choosing its size, extending, pruning and checking it."""

from subword.design.derived import Derived
from subword.design.extending import extend
from subword.design.linting import Finding, Findings, lint
from subword.design.pruning import prune
from subword.design.sweep_result import Sweep
from subword.design.sweeping import sweep

__all__ = ["Derived", "Finding", "Findings", "Sweep", "extend", "lint", "prune", "sweep"]
