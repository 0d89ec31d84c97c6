"""Constraint grammars: Optimality Theory, Harmonic Grammar and MaxEnt, and how they are learned."""

from noisyrank.grammar.distribution import PairDistribution
from noisyrank.grammar.learner import RULES, Learning, learn
from noisyrank.grammar.maxent import MaxEntFit, fit
from noisyrank.grammar.model import STRATEGIES, Grammar
from noisyrank.grammar.prediction import Prediction, predict

__all__ = [
    "RULES",
    "STRATEGIES",
    "Grammar",
    "Learning",
    "MaxEntFit",
    "PairDistribution",
    "Prediction",
    "fit",
    "learn",
    "predict",
]
