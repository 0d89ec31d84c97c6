"""A distribution over rankings for every row of features."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array, members
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError
from noisyrank.features.design import FeatureDesign
from noisyrank.rankings.families.centred import Centred, OneTheta
from noisyrank.rankings.families.gcns import Affinity
from noisyrank.rankings.families.pair_tables import PairOdds, upper
from noisyrank.rankings.family import Family
from noisyrank.rankings.kernels.kemeny import kemeny
from noisyrank.rankings.row_wise import LOG_THETAS
from noisyrank.rankings.rows import Rows
from noisyrank.rankings.saving import restore

FAMILY = "formula"
CARE, ITEMS, PAIRS, AFFINITIES = "care", "items", "pairs", "affinities"


class Directions(NamedTuple):
    """The ways in which features can move a family's vector. Each kind has its own spread."""

    matrix: Array  # with a column for each
    kinds: Array
    subjects: dict[str, Array]  # the factor on each direction that gives an item's part, or care


def directions(model: Family) -> Directions:
    """Return the log of theta, or the items' worths, or a part for each item and a rest."""
    if isinstance(model, OneTheta):
        return Directions(np.ones((1, 1)), np.array([CARE]), {CARE: np.ones(1)})
    if isinstance(model, Centred):
        raise NoisyRankError(
            f"{model.model} takes no formula, since its thetas belong to the places of its "
            "centre. mallows, the cns models and isr do."
        )
    size = len(model.items)
    worths = linalg.helmert(size).T
    parts = {ITEMS: worths}
    if isinstance(model, PairOdds):
        first, second = upper(size)
        parts[ITEMS] = worths[first] - worths[second]
        parts[PAIRS] = linalg.null_space(parts[ITEMS].T)
    matrix = np.hstack(list(parts.values()))
    if isinstance(model, Affinity) and size > 2:
        parts[AFFINITIES] = linalg.helmert(len(matrix)).T
        matrix = linalg.block_diag(matrix, parts[AFFINITIES])
    matrix = np.pad(matrix, ((0, len(model.vector) - len(matrix)), (0, 0)))
    kinds = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    of_items = np.pad(worths, ((0, 0), (0, len(kinds) - size + 1)))
    return Directions(matrix, kinds, dict(zip(model.items, of_items, strict=True)))


def member(model: Family, vector: Array) -> Family:
    """Return the family's member for one ranker."""
    in_logs = isinstance(model, OneTheta)
    return model.at(np.exp(vector.clip(max=LOG_THETAS[-1])) if in_logs else vector)


def least_distant(chances: Array) -> Array:
    """Return each item's place in the order with the least expected Kendall distance.

    ``chances[i, j]`` is the chance that i comes before j. Where the majorities form an order, that
    is it. Otherwise it is Kemeny's.
    """
    losses = (chances < chances.T).sum(axis=1)
    return losses if len(set(losses)) == len(losses) else kemeny(chances).order.argsort()


def kendall_taus(places: Array, data: Rows) -> Array:
    """Return for each ranking the share of its ordered pairs that agree, less those that don't."""
    levels, (first, second) = data.item_levels, upper(data.size)
    known = (levels[:, first] >= 0) & (levels[:, second] >= 0)
    signs = np.sign(levels[:, first] - levels[:, second]) * known
    agreement = (signs * np.sign(places[:, first] - places[:, second])).sum(axis=1)
    return agreement / np.abs(signs).sum(axis=1).clip(1)


@dataclass(frozen=True, eq=False)
class Conditional:
    """A ranking model whose parameters are linear in features of the ranker.

    Attributes
    ----------
    average : Distribution
        The model for a ranker whose features are all at their means.
    """

    average: Family
    design: FeatureDesign
    slopes: Array  # a row for each of the `directions`, and a column for each feature
    reading: dict[str, Any] | None = None

    @property
    def items(self) -> tuple[str, ...]:
        """The names of the items."""
        return self.average.items

    @property
    def model(self) -> str:
        """The name of the ranking model."""
        return self.average.model

    @cached_property
    def directions(self) -> Directions:
        return directions(self.average)

    def vectors(self, features: Array) -> Array:
        """Return the family's vector for each row of features, with a theta as its log."""
        usual = self.average.vector
        usual = np.log(usual) if isinstance(self.average, OneTheta) else usual
        return usual + features @ (self.directions.matrix @ self.slopes).T

    def members(self, features: Array) -> Iterator[tuple[Array, Family]]:
        """Yield the rows that have the same features, with their distribution."""
        distinct, groups = np.unique(features, axis=0, return_inverse=True)
        for rows, vector in zip(members(groups), self.vectors(distinct), strict=True):
            yield rows, member(self.average, vector)

    def places(self, features: Array) -> Array:
        """Return each item's place, from 0, in the predicted ranking of each row."""
        places = np.empty((len(features), len(self.items)), dtype=int)
        for rows, one in self.members(features):
            places[rows] = least_distant(one.marginals().pairs)
        return places

    def draw(self, table: Alternatives, each: int, rng: np.random.Generator) -> Rankings:
        """Return `each` rankings for every source row, with that row's columns."""
        orders = np.empty((len(table.index), each, len(self.items)), dtype=np.int32)
        for rows, one in self.members(self.design.features(table)[table.index]):
            orders[rows] = one.draw(len(rows) * each, rng).reshape(len(rows), each, -1)
        drawn = Rankings.from_codes(self.items, orders.reshape(-1, len(self.items)))
        columns = table.data.metadata.iloc[np.arange(len(orders)).repeat(each)]
        return replace(drawn, metadata=columns.reset_index(drop=True))

    def state(self) -> dict[str, Any]:
        """Return what a saved model holds."""
        design = self.design
        names = "sources", "means", "sds", "mixing", "terms"
        arrays = {name: getattr(design, name).tolist() for name in names}
        return {
            "model": self.model,
            "family": FAMILY,
            "average": self.average.state(),
            "design": {"coding": asdict(design.coding), "names": design.names, **arrays},
            "slopes": self.slopes.tolist(),
            "reading": self.reading,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Conditional:
        """Return the model that was saved. Its formula is parsed, and never run."""
        saved, average = state["design"], restore(state["average"])
        if not isinstance(average, Family):
            raise ValueError("a mixture has no formula.")
        sources, terms = (np.array(saved[name], dtype=object) for name in ("sources", "terms"))
        names = list(map(str, saved["names"]))
        means, sds = np.array([saved["means"], saved["sds"]], dtype=float).reshape(2, len(names))
        mixing = np.array(saved["mixing"], dtype=float).reshape(len(names), len(terms))
        shape = len(directions(average).kinds), len(terms)
        slopes = np.array(state["slopes"], float).reshape(shape)
        design = FeatureDesign(Coding(**saved["coding"]), names, sources, means, sds, mixing, terms)
        return cls(average, design, slopes, state["reading"])
