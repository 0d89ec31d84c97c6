"""What a result says of its method, and how its scores become chances."""

from dataclasses import replace

from noisyrank.choice.options import BRADLEY_TERRY, GLA, RANK_CENTRALITY, REGULARIZED, Settings
from noisyrank.choice.rules import RULES
from noisyrank.choice.rules.rule import Method
from noisyrank.grammar import duels

# A method without a likelihood has the chances of Bradley-Terry, but for the learner's noise.
METHODS = RULES | {
    RANK_CENTRALITY: replace(
        RULES[BRADLEY_TERRY],
        title="Rank Centrality",
        about="the time that a walk from losers to winners spends at each item",
    ),
    REGULARIZED: replace(
        RULES[BRADLEY_TERRY],
        title="Regularised Rank Centrality",
        about="Rank Centrality, with a few wins added to each side of a pair",
    ),
    GLA: replace(
        RULES[BRADLEY_TERRY],
        title="The Gradual Learning Algorithm with MaxEnt",
        about="the Gradual Learning Algorithm, which nudges weights after each mistake",
        duels=duels.NoisyMaxEnt(),
    ),
}


def method_of(settings: Settings) -> Method:
    """Return the method that the settings name."""
    return METHODS[settings.method]
