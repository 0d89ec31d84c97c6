"""What a grammar predicts, beside what was observed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from noisyrank import parallel
from noisyrank.data.arrays import Array, Seed, frozen
from noisyrank.data.tableaux import Tableaux
from noisyrank.display import Block, Result, plain
from noisyrank.errors import NoisyRankError, check_number, check_whole, emit, listing
from noisyrank.grammar import kernels
from noisyrank.grammar.distribution import PairDistribution, with_frequencies
from noisyrank.grammar.model import STRATEGIES, Grammar
from noisyrank.grammar.options import PRAAT_NOISE
from noisyrank.numerics.logs import normalise_runs

DRAWS = 100_000
_ROWS_SHOWN = 60


def highest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the rows by a column. Those that differ only by rounding keep their order."""
    order = np.argsort(-table[column].to_numpy().round(9), kind="stable")
    return table.iloc[order].reset_index(drop=True)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction(Result):
    """A grammar and the probability that it gives each candidate.

    Attributes
    ----------
    grammar : Grammar
    noise : float
        The standard deviation of the evaluation noise.
    log_likelihood : float or None
        Of the observed frequencies. None without any, or if one has the probability 0.
    exact : bool
        False if the probabilities were simulated, which noise makes necessary.
    standard_error : float
        A bound on the simulation error of any probability; 0 if exact.
    """

    grammar: Grammar
    noise: float
    log_likelihood: float | None
    exact: bool
    standard_error: float
    warnings: tuple[str, ...]
    _probabilities: Array  # per row of the tableaux

    @property
    def weights(self) -> dict[str, float]:
        """Each constraint's ranking value or weight."""
        return self.grammar.weights

    @property
    def predictions(self) -> pd.DataFrame:
        """A row per candidate: input, candidate, frequency, observed (a share) and predicted."""
        tableaux = self.grammar.tableaux
        totals = tableaux.totals(tableaux.frequencies)
        observed = tableaux.frequencies / np.where(totals > 0, totals, np.nan)
        return tableaux.forms().assign(
            observed=observed[tableaux.form_starts[:-1]],
            predicted=np.bincount(tableaux.form_of, self._probabilities),
        )

    @property
    def row_probabilities(self) -> Array:
        """The probability of each row of the tableaux, which tells hidden analyses apart."""
        return self._probabilities

    def summary(self) -> pd.DataFrame:
        """Return the constraints with their weights, highest first."""
        table = pd.DataFrame({"constraint": list(self.weights), "weight": self.grammar._weights})
        return highest_first(table, "weight")

    def to_dict(self) -> dict[str, Any]:
        """Return the object that the command prints with ``--json``."""
        predicted: dict[str, dict[str, float]] = {}
        observed: dict[str, dict[str, float]] = {}
        for row in self.predictions.itertuples():
            predicted.setdefault(row.input, {})[row.candidate] = row.predicted
            if not np.isnan(row.observed):
                observed.setdefault(row.input, {})[row.candidate] = row.observed
        content = {
            "strategy": self.grammar.strategy,
            "noise": self.noise,
            "weights": self.weights,
            "log_likelihood": self.log_likelihood,
            **self._details(),
            "exact": self.exact,
            "standard_error": self.standard_error,
            "predictions": predicted,
            "observed": observed,
            "notes": self.grammar.tableaux.notes,
            "warnings": self.warnings,
        }
        return dict(plain(content))

    def _details(self) -> dict[str, Any]:
        return {}

    def _heading(self) -> str:
        return f"{self.grammar.strategy} with evaluation noise {self.noise:g}."

    def blocks(self) -> list[Block]:
        heading, table = self._heading(), self.predictions
        if self.log_likelihood is not None:
            heading += f" Log-likelihood {self.log_likelihood:.3f}."
        if not self.exact:
            heading += (
                f" Predictions are simulated (standard error {self.standard_error:.2g} or less)."
            )
        blocks: list[Block] = [" ".join([heading, *self.grammar.tableaux.notes]), self.summary()]
        if not table["frequency"].any():
            return [*blocks, table[["input", "candidate", "predicted"]]]
        if (table["frequency"] % 1 == 0).all():
            table = table.astype({"frequency": np.int64})
        if len(table) > _ROWS_SHOWN:
            blocks.append(
                f"The 10 of {len(table):,} candidates whose frequencies are furthest from the "
                "prediction. --json and --predictions give them all."
            )
            totals = table.groupby("input")["frequency"].transform("sum")
            gaps = (table["frequency"] - totals * table["predicted"]).abs()
            table = table.loc[gaps.round(9).nlargest(10).index]
        return [*blocks, table]


def _probabilities(grammar: Grammar, noise: float, draws: int, rng: Seed) -> Array:
    if grammar.strategy == "MaximumEntropy" and not noise:
        harmony = grammar.tableaux.marks @ -grammar._weights
        return normalise_runs(harmony, grammar.tableaux.starts)[1]
    marks, starts, active, active_starts = kernels.layout(grammar.tableaux)
    strategy, generator = STRATEGIES.index(grammar.strategy), parallel.generator(rng)
    known: dict[bytes, Array] = {}  # tableaux with the same marks share one simulation
    parts = []
    for tableau, size in enumerate(np.diff(starts)):
        top, deciding = starts[tableau], active[active_starts[tableau] : active_starts[tableau + 1]]
        key = marks[top : top + size].tobytes()
        if key not in known:
            batch = max(kernels.MARKS_PER_CALL // (size * (len(deciding) + 10)), 1)
            known[key] = np.zeros(size)
            for done in range(0, draws, batch):
                n = min(batch, draws - done)
                known[key] += (n / draws) * kernels.average_chances(
                    marks, top, size, deciding, strategy, grammar._weights, noise, n, generator
                )
        parts.append(known[key])
    return np.concatenate(parts)


def listed_forms(tableaux: Tableaux, chosen: Array) -> str:
    """Return the first few of some overt forms, each after its input."""
    rows = tableaux.form_starts[:-1][chosen]
    inputs, outputs, owner = tableaux.inputs, tableaux.candidates, tableaux.tableau_of
    return listing((f"{inputs[owner[row]]} -> {outputs[row]}" for row in rows), 5)


def predicted_fields(
    grammar: Grammar, noise: float, draws: int, rng: Seed, warnings: list[str]
) -> dict[str, Any]:
    """Return the fields of a `Prediction`. `warnings` come from the caller."""
    tableaux, exact = grammar.tableaux, noise == 0
    probabilities = _probabilities(grammar, noise, 1 if exact else draws, rng)
    chances = np.bincount(tableaux.form_of, probabilities)
    frequencies = tableaux.frequencies[tableaux.form_starts[:-1]]
    seen, likelihood = frequencies > 0, None
    warnings = [*tableaux.warnings, *warnings]
    if (missed := seen & (chances == 0)).any():
        never = "never produces" if exact else f"did not produce in {draws:,} evaluations"
        warnings.append(
            f"There is no log-likelihood, because the grammar {never} these observed forms: "
            f"{listed_forms(tableaux, missed)}."
        )
    elif seen.any():
        likelihood = float(frequencies[seen] @ np.log(chances[seen]))
    return {
        "grammar": grammar.replace(noise=noise),
        "noise": noise,
        "log_likelihood": likelihood,
        "exact": exact,
        "standard_error": 0.0 if exact else 0.5 / draws**0.5,
        "warnings": tuple(warnings),
        "_probabilities": frozen(probabilities),
    }


def with_data(grammar: Grammar, data: PairDistribution | Tableaux | None) -> Grammar:
    """Return the grammar with the frequencies of `data` in its tableaux."""
    if not isinstance(grammar, Grammar):
        raise NoisyRankError(
            f"Expected a Grammar, not {type(grammar).__name__}. Read one with nr.read_praat, or "
            "build one with nr.grammar.Grammar(tableaux)."
        )
    return grammar.replace(tableaux=with_frequencies(grammar.tableaux, data))


def _on_new_tableaux(grammar: Grammar, tableaux: Tableaux) -> Grammar:
    """Return the grammar with the same weights, and other inputs, candidates and violations."""
    if odd := sorted(set(tableaux.constraints) ^ set(grammar.tableaux.constraints)):
        raise NoisyRankError(
            f"The grammar and the tableaux must have the same constraints; only one of them has "
            f"{listing(odd)}."
        )
    if tableaux.negated and grammar.tableaux.marks.min() < 0:  # the grammar has rewards
        tableaux = replace(tableaux, marks=frozen(-tableaux.marks), negated=False)
    changes = {"weights": grammar.weights, "plasticities": grammar.plasticities}
    return grammar.replace(tableaux=tableaux, **changes)


def predict(
    grammar: Grammar,
    data: PairDistribution | Tableaux | None = None,
    *,
    noise: float | None = None,
    draws: int = DRAWS,
    rng: Seed = 0,
) -> Prediction:
    """Return the probability of each candidate, summed over its analyses if it has several.

    Parameters
    ----------
    grammar : Grammar
    data : PairDistribution or Tableaux, optional
        Observed frequencies to set beside the predictions; or tableaux to predict, with their own
        inputs, candidates and violations. By default, the grammar's tableaux.
    noise : float, optional
        The standard deviation of the noise on each weight. By default it is the grammar's: 0 after
        `fit`, that of learning after `learn`, and otherwise Praat's 2. With 0 the result is exact.
    draws : int, default 100,000
        Evaluations per tableau, where there is noise.
    rng : int or Generator, default 0
    """
    if isinstance(grammar, Grammar) and isinstance(data, Tableaux):
        grammar, data = _on_new_tableaux(grammar, data), None
    grammar, warnings = with_data(grammar, data), []
    noise = grammar.noise if noise is None else noise
    if noise is None and "Entropy" in grammar.strategy:
        warnings.append(
            f"These predictions include Praat's evaluation noise of {PRAAT_NOISE:g}, which suits "
            "weights learned with that noise. For textbook MaxEnt, pass --noise 0."
        )
    noise = PRAAT_NOISE if noise is None else check_number("The noise", noise)
    draws = check_whole("The number of draws", draws, 1)
    result = Prediction(**predicted_fields(grammar, noise, draws, rng, warnings))
    emit(result.warnings)
    return result
