"""A posterior as users get it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.display import Block, Result, plain
from noisyrank.errors import NoisyRankError
from noisyrank.inference.draws import rank_ranges
from noisyrank.inference.mcmc import CHAINS, Sampled, r_hat_text

_MOST_RANKED = 1000


def rank_shares(values: Array, items: Sequence[str], component: Array) -> pd.DataFrame | None:
    """Return the share of the draws (rows) in which each item has each rank; the highest is 1."""
    if not 0 < len(items) <= _MOST_RANKED:
        return None
    ranks = rank_ranges(values, component)[0]
    shares = [np.bincount(drawn - 1, minlength=len(items)) / len(drawn) for drawn in ranks.T]
    return pd.DataFrame(np.array(shares), index=list(items), columns=range(1, len(items) + 1))


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """What the data and the prior together say about the parameters and the order.

    Attributes
    ----------
    draws : int
    r_hat, effective_sample_size : float
        The largest R-hat and the smallest effective sample size of anything that was watched.
    mixed : bool
        Whether R-hat is at most 1.1. If not, intervals and chances are withheld.
    estimates : DataFrame
        Each parameter's posterior mean, standard deviation (`se`) and credible interval.
    rank_probabilities : DataFrame or None
        The chance that each item (row) has each rank (column) in the centre or the order of scores.
    consensus_probability : float or None
        The chance that the whole order is the one that the result gives.
    """

    draws: int
    r_hat: float
    effective_sample_size: float
    mixed: bool
    prior_sd: float | None
    estimates: pd.DataFrame
    rank_probabilities: pd.DataFrame | None
    consensus_probability: float | None
    warnings: tuple[str, ...]
    _variables: dict[str, tuple[Array, dict[str, list[str]]]]

    @classmethod
    def of(
        cls,
        sampled: Sampled,
        labels: list[str],
        table: pd.DataFrame,
        prior_sd: float | None,
        order: tuple[Array, Sequence[str], Array] | None,
    ) -> Posterior:
        """`order` holds draws of the items' values, best first; their names; their components."""
        shares = same = None
        if order is not None and sampled.mixed and (shares := rank_shares(*order)) is not None:
            falling = (np.diff(order[0], axis=1) < 0) | (np.diff(order[2]) != 0)
            same = float(falling.all(axis=1).mean())
        variables = {"value": (sampled.draws, {"parameter": labels})} | sampled.extras
        figures = len(sampled.draws), sampled.r_hat, sampled.effective_size, sampled.mixed
        return cls(*figures, prior_sd, table, shares, same, sampled.warnings, variables)

    @staticmethod
    def of_groups(parts: dict[Any, Posterior], table: pd.DataFrame) -> Posterior:
        """Return separate groups' posteriors as one, with the worst of their diagnostics."""
        each = list(parts.values())
        draws = np.hstack([part._variables["value"][0] for part in each])
        labels = [
            f"{group}: {name}"
            for group, part in parts.items()
            for name in part._variables["value"][1]["parameter"]
        ]
        return replace(
            max(each, key=lambda part: part.r_hat),
            effective_sample_size=min(part.effective_sample_size for part in each),
            estimates=table,
            rank_probabilities=None,
            consensus_probability=None,
            warnings=(),
            _variables={"value": (draws, {"parameter": labels})},
        )

    def _by_chain(self, values: Array) -> Array:
        whole = values[: len(values) // CHAINS * CHAINS]
        return whole.reshape(-1, CHAINS, *values.shape[1:]).swapaxes(0, 1)

    def to_xarray(self) -> Any:
        """Return the draws as a Dataset with the dimensions chain and draw, which ArviZ takes."""
        try:
            import xarray
        except ImportError:
            raise NoisyRankError(
                "This needs xarray: install noisyrank's 'posterior' extra."
            ) from None
        arrays = {
            name: xarray.DataArray(self._by_chain(values), labels, ["chain", "draw", *labels])
            for name, (values, labels) in self._variables.items()
        }
        return xarray.Dataset(arrays, {"chain": range(CHAINS), "draw": range(self.draws // CHAINS)})

    def to_frame(self) -> pd.DataFrame:
        """Return a row per draw: chain, draw, the parameters, and a fit's ranks of the items."""
        values, labels = self._variables["value"]
        draw, chain = np.divmod(np.arange(len(values)), CHAINS)
        parts = [
            pd.DataFrame({"chain": chain, "draw": draw}),
            pd.DataFrame(values, columns=labels["parameter"]),
        ]
        if "rank" in self._variables:
            ranks, labels = self._variables["rank"]
            parts.append(pd.DataFrame(ranks, columns=[f"rank[{item}]" for item in labels["item"]]))
        return (
            pd.concat(parts, axis=1).iloc[np.argsort(chain, kind="stable")].reset_index(drop=True)
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("draws", "r_hat", "effective_sample_size", "mixed", "prior_sd")
        shares = self.rank_probabilities
        return plain(
            {name: getattr(self, name) for name in (*names, "consensus_probability")}
            | {"estimates": self.estimates.to_dict("records")}
            | {"rank_probabilities": None if shares is None else shares.T.to_dict("list")}
        )

    def blocks(self) -> list[Block]:
        text = (
            f"Posterior from {self.draws:,} draws. The largest R-hat is {r_hat_text(self.r_hat)} "
            f"(1 is best), and the smallest effective sample size "
            f"{self.effective_sample_size:,.0f}."
        )
        if self.consensus_probability is not None:
            text += (
                f" The chance that the whole order is right is {self.consensus_probability:.1%}."
            )
        return [text]
