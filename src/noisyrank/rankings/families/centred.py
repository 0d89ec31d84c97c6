"""What the families with a centre share, and how a search or a chain moves that centre."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from noisyrank.data.arrays import Array
from noisyrank.data.observations import item_names
from noisyrank.errors import NoisyRankError, listing
from noisyrank.inference.layout import Block, Layout
from noisyrank.rankings.family import Family
from noisyrank.rankings.likelihood import Likelihood
from noisyrank.rankings.rows import Rows

MOST_RUNS = 1.5e12  # 15 items' input orders; above, too few of a double's digits tell p from a half


class Centred(Family):
    """A true order, and thetas of at least 0 that say how closely rankings keep to it."""

    _bounded = True

    def __init__(
        self, centre: Sequence[object], theta: Any, *, items: Iterable[object] | None = None
    ) -> None:
        super().__init__(centre if items is None else items, theta)
        names = item_names(centre)
        if set(names) != set(self._items):
            odd = sorted(set(names) ^ set(self._items))
            raise NoisyRankError(f"The centre must list exactly the items; check {listing(odd)}.")
        self.centre_codes = pd.Index(self._items).get_indexer(names).astype(np.int32)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        parameters = state["parameters"]
        return cls(parameters["centre"], parameters["theta"], items=state["items"])

    def _recentred(self, centre: Array) -> Self:
        other = self.at(self.vector)
        other.centre_codes = centre.astype(np.int32)
        return other

    def _reshaped(self) -> list[Self]:
        """Return the nearest structures that a move within the centre can't reach."""
        return []

    def _proposals(self, data: Rows, imputed: Callable[[], Rows]) -> Sequence[Family]:
        """Return better structures by the family's own means, which may use completed rankings."""
        return []

    # For the posterior

    def _conditional(self, data: Rows) -> Callable[[Array], float]:
        """Return the log-likelihood as a function of the vector, under this centre."""
        likelihood = Likelihood.of(self, data)
        return lambda x: float(likelihood.evaluate(self.at(x))[0] @ data.weights)

    def _centre_table(self, data: Rows) -> Array | None:
        """Return T, if the centre adds only ``-theta * weight_against(T, centre)`` to that."""
        return None

    def _nudged(self, rng: np.random.Generator) -> Self:
        """Return a random neighbour of the centre, from which the way back is as likely.

        One item moves to another place, most often a near one, or the two change places.
        """
        centre, (start, reach, kind) = self.centre_codes.tolist(), rng.random(3).tolist()
        gap = int(len(centre) ** reach**2)
        low = int(start * (len(centre) - gap))
        if kind < 0.2:
            centre[low], centre[low + gap] = centre[low + gap], centre[low]
        else:
            source, target = (low, low + gap) if kind < 0.6 else (low + gap, low)
            centre.insert(target, centre.pop(source))
        return self._recentred(np.array(centre))

    def _layout_by_place(self) -> Layout:
        """Return names for the parameters that mean the same under every centre."""
        return self.layout

    def _by_place(self) -> Array:
        """Return the entries of the vector in the order of `_layout_by_place`."""
        return np.arange(len(self.vector))


class OneTheta(Centred):
    """A centre, and one theta for all pairs."""

    def __init__(
        self, centre: Sequence[object], theta: float, *, items: Iterable[object] | None = None
    ) -> None:
        super().__init__(centre, theta, items=items)
        if len(self.vector) != 1:
            raise NoisyRankError("theta must be one number. GeneralizedMallows takes several.")

    @property
    def parameters(self) -> dict[str, Any]:
        theta, runs = float(self.vector[0]), self.sort_runs
        found = {"centre": self.consensus, "theta": theta}
        if runs is None:
            return found
        return found | {"p": float(expit(theta / runs)) if runs <= MOST_RUNS else None}

    @classmethod
    def _uniform(cls, items: tuple[str, ...], sort: Any) -> Self:
        return cls(items, 0.0)

    def _blocks(self) -> list[Block]:
        return [Block("theta", non_negative=True)]
