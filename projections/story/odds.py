"""What a statement is worth: its odds of holding a fact that the next agent needs, less those of being outdated."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from math import exp

import orjson

from continuity.projections.story.signals import Signals

Weights = Mapping[str, Mapping[str, Mapping[str, float]]]  # by what is foretold, the kind of statement, and the signal

HARM = 0.6  # of an outdated statement, where a needed fact counts 1


@cache
def fitted_weights() -> Weights:
    """`python -m benchmarks.pickup --fit` writes them."""
    weights: Weights = orjson.loads(files(__package__).joinpath("weights.json").read_bytes())
    return weights


def worth_of(kind: str, signals: Signals) -> float:
    weights = fitted_weights()
    return _chance(weights["needed"][kind], signals) - HARM * _chance(weights["outdated"][kind], signals)


def _chance(weights: Mapping[str, float], signals: Signals) -> float:
    return 1 / (1 + exp(-sum([weights.get(name, 0.0) * value for name, value in signals.items()])))
