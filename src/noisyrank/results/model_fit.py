"""What the fits of a ranking model share, with a formula or without."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from noisyrank.data.rankings import Rankings
from noisyrank.inference.result import Fit
from noisyrank.rankings.options import ModelOptions
from noisyrank.results.forwarding import Forwarded


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelFit(Fit):
    """A ranking model that was fitted to some rankings."""

    settings: ModelOptions
    kl: float | None = None

    model = Forwarded[str]("distribution", "Its name. A mixture's ends in its size: mallows-x3.")
    items = Forwarded[tuple[str, ...]]("distribution", "The names of the items.")

    @classmethod
    def _to(cls, rankings: Rankings, /, **fields: Any) -> Self:
        counted = rankings.sampling_weights is None
        return cls(n=rankings.n, cluster_by=rankings.cluster_by or (), counted=counted, **fields)

    def _heading(self) -> str:
        return f"{self.model} fitted to {self.n:,} rankings of {len(self.items):,} items"

    def _figure_table(self, exact: bool = True) -> pd.DataFrame:
        """Return the figures that apply, as one row."""
        figures = {
            "log-likelihood": self.log_likelihood,
            "simulation error": None if exact else self.standard_error,
            "KL": self.kl,
            "AIC": self.aic,
            "BIC": self.bic,
        }
        shown = {name: value for name, value in figures.items() if value is not None}
        row: dict[str, Any] = shown if self.reliable else {"log-likelihood": "unreliable"}
        row["parameters"] = self.n_parameters
        if self.effective_parameters is not None:
            row["effective parameters"] = f"{self.effective_parameters:,.1f}"
        return pd.DataFrame([row])
