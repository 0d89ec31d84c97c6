"""A mixture of distributions of one family."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, frozen
from noisyrank.data.rankings import Rankings
from noisyrank.display import Block as Paragraph
from noisyrank.errors import NoisyRankError
from noisyrank.inference.layout import Block
from noisyrank.inference.mixture import mixed, mixture_layout, shares_of
from noisyrank.numerics.logs import normalise
from noisyrank.rankings.distribution import Distribution, Marginals
from noisyrank.rankings.likelihood import Evaluation
from noisyrank.rankings.panel import by_judge
from noisyrank.rankings.row_likelihood import row_likelihood
from noisyrank.rankings.rows import Rows


class Mixture(Distribution):
    """Each judge belongs to one of the `components`, chosen by `shares`.

    The components are of one model, over the same items, and small enough to be exact.
    """

    _family = "mixture"

    def __init__(self, components: Sequence[Distribution], shares: Sequence[float] | Array) -> None:
        parts, given = tuple(components), np.array(shares, dtype=float)
        if not parts or given.shape != (len(parts),) or not (given > 0).all():
            raise NoisyRankError("A mixture needs one share above 0 for each component.")
        if not np.isclose(given.sum(), 1):
            raise NoisyRankError(f"The shares must sum to 1, not {given.sum():g}.")
        first = parts[0]
        if any(part.model != first.model or set(part.items) != set(first.items) for part in parts):
            raise NoisyRankError("The components must be of one model, over the same items.")
        if isinstance(first, Mixture) or not first.is_normalised_exactly():
            raise NoisyRankError("The components must be single models with an exact normaliser.")
        order = {"items": list(first.items)}
        self._parts = tuple(
            part if part.items == first.items else part.from_state(part.state() | order)
            for part in parts
        )
        self._shares = frozen(given)
        vectors = [np.log(given) - np.log(given).mean(), *(part.vector for part in self._parts)]
        super().__init__(first.items, np.concatenate(vectors))

    @property
    def components(self) -> tuple[Distribution, ...]:
        """The distributions that are mixed."""
        return self._parts

    @property
    def shares(self) -> Array:
        """The probability of each component."""
        return self._shares

    @property
    def model(self) -> str:
        return f"{self._parts[0].model}-x{len(self._parts)}"

    @property
    def parameters(self) -> dict[str, Any]:
        parts = zip(self._parts, self._shares.tolist(), strict=True)
        return {
            "components": [
                {
                    "share": share,
                    "consensus": part.consensus,
                    "spread": _spread(part),
                    "parameters": part.parameters,
                }
                for part, share in parts
            ]
        }

    def membership(self, data: Rankings, cluster: str | None = None) -> pd.DataFrame:
        """Return the probability that each source row came from each component, from 1.

        If the data have a judge column, or else `cluster`, a judge's rows bear on it together.
        """
        rows, (answers, units) = Rows.of(data, self._items), by_judge(data, cluster)
        rng = np.random.default_rng(0)
        logs = np.column_stack([row_likelihood(part, rows, rng).values for part in self._parts])
        joint = (logs if answers is None else answers @ logs) + np.log(self._shares)
        return pd.DataFrame(normalise(joint)[1][units.index], columns=range(1, logs.shape[1] + 1))

    def state(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "family": self._family,
            "items": list(self._items),
            "shares": self._shares.tolist(),
            "components": [part.state() for part in self._parts],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Build from a state whose components have been restored already."""
        return cls(state["components"], state["shares"])

    def _blocks(self) -> list[Block]:
        return list(mixture_layout([part.layout for part in self._parts]).blocks)

    def details(self) -> list[Paragraph]:
        parts = pd.DataFrame(self.parameters["components"])[["share", "spread", "consensus"]]
        parts["consensus"] = parts["consensus"].map(" > ".join)
        parts.insert(0, "component", range(1, len(parts) + 1))
        return ["Spread is the share of pairs ordered against a component's consensus:", parts]

    def at(self, vector: Array) -> Self:
        other, count = copy.copy(self), len(self._parts)
        pieces = zip(self._parts, np.split(vector[count:], count), strict=True)
        other._parts = tuple(part.at(piece) for part, piece in pieces)
        other._shares = frozen(shares_of(vector[:count]))
        other.vector = frozen(vector)
        return other

    def _takes_tops(self) -> bool:
        return self._parts[0]._takes_tops()

    def _handles(self, data: Rows) -> Array:
        return self._parts[0]._handles(data)

    def _row_cost(self) -> float:
        return sum(part._row_cost() for part in self._parts)

    def _list_costs(self, unranked: Array) -> Array:
        return len(self._parts) * self._parts[0]._list_costs(unranked)

    def _rows_cost(self, data: Rows) -> float:
        return sum(part._rows_cost(data) for part in self._parts)

    def _fixed_cost(self, data: Rows) -> float:
        return sum(part._fixed_cost(data) for part in self._parts)

    def _marginals_cost(self) -> float:
        return sum(part._marginals_cost() for part in self._parts)

    def _evaluate(self, data: Rows) -> Evaluation:
        return mixed([part._evaluate(data) for part in self._parts], self._shares)[0]

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        counts = zip(
            self._parts, rng.multinomial(n, self._shares / self._shares.sum()), strict=True
        )
        return rng.permutation(np.vstack([part.draw(k, rng) for part, k in counts if k]))

    def draw_among(self, shown: Array, rng: np.random.Generator) -> Array:
        chosen = rng.choice(len(self._parts), len(shown), p=self._shares / self._shares.sum())
        orders = np.empty_like(shown)
        for number in np.unique(chosen):
            orders[chosen == number] = self._parts[number].draw_among(shown[chosen == number], rng)
        return orders

    def _compute_marginals(self) -> Marginals:
        each = [part.marginals() for part in self._parts]
        return Marginals(
            np.tensordot(self._shares, [one.pairs for one in each], 1),
            np.tensordot(self._shares, [one.ranks for one in each], 1),
            max(one.standard_error for one in each),
        )


def _spread(distribution: Distribution) -> float:
    """Return the expected share of the pairs that a ranking orders against the consensus."""
    order = distribution.consensus_codes()[0]
    against = distribution.marginals().pairs[np.ix_(order, order)]
    return float(against[np.tril_indices(len(order), -1)].mean())
