"""The result of fitting a ranking model with a formula: what depends on who ranks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.terms.smooth import CURVE_COLUMNS, Smooth, curve_blocks
from noisyrank.data.arrays import Array, Seed
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units, cluster_sentence
from noisyrank.display import Block
from noisyrank.errors import listing
from noisyrank.features.conditional import AFFINITIES, CARE, ITEMS, PAIRS, Conditional
from noisyrank.features.problem import FeatureProblem
from noisyrank.inference.covariance import DenseCovariance, covariance
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.fit import Task, Uncertainty, fit
from noisyrank.inference.prior import Prior
from noisyrank.rankings.options import ModelOptions
from noisyrank.results.coefficients import clearly_not_zero
from noisyrank.results.model_fit import ModelFit

_FIGURES = ("model", "formula", "items", "consensus", "parameters", "kl", "standard_error")
_COLUMNS = ["term", "column", "part", "item", "other", "estimate", "se", "lower", "upper"]
_MOST_ROWS, _MOST_NAMED = 40, 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FormulaFit(ModelFit):
    """A ranking model whose parameters depend on the rankers' features.

    Attributes
    ----------
    distribution : Conditional
        What `save`, `predict` and `sample` use.
    """

    distribution: Conditional
    problem: FeatureProblem
    prior: Prior
    units: Units | None

    @classmethod
    def of(cls, data: Rankings, task: Task, options: ModelOptions, rng: Seed) -> FormulaFit:
        """Fit the task."""
        ((best, fitted),) = fit([task], Uncertainty(level=options.level), rng)
        problem = best.problem
        assert isinstance(problem, FeatureProblem)
        model = replace(problem.distribution(fitted.estimates.values), reading=data.reading)
        return cls._to(
            data,
            fitted=fitted.warned(*data.warnings, *problem.warnings(best)),
            settings=options,
            distribution=model,
            problem=problem,
            prior=best.prior,
            units=task.units,
        )

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self.distribution.design.coding.formula

    @property
    def consensus(self) -> list[str]:
        """The order for a ranker whose features are all at their means."""
        return self.distribution.average.consensus

    @property
    def parameters(self) -> dict[str, Any]:
        """The model's parameters for that ranker."""
        return self.distribution.average.parameters

    @cached_property
    def n_parameters(self) -> int:
        """The number of continuous parameters that can be told apart."""
        rank = int(np.linalg.matrix_rank(self.problem.features))
        return self.distribution.average.n_parameters + rank * len(self.problem.entries)

    @cached_property
    def _under_no_effect(self) -> Estimates:
        """The estimates with the covariance that a plain term's would have, were its slopes all 0.

        That is ``V - V Q V`` within the term. With V itself, shrinking would hide real effects.
        """
        estimates, prior = self.estimates, replace(self.prior, doubt=None)
        if not isinstance(estimates.covariance, DenseCovariance):
            return estimates
        errors = covariance(self.problem, estimates.values, prior, self.units)[0]
        assert isinstance(errors, DenseCovariance)
        terms = pd.factorize(estimates.layout.terms)[0]
        within = errors.matrices[0] * (terms[:, None] == terms)
        matrices = tuple(matrix - within * prior.precision @ within for matrix in errors.matrices)
        return replace(estimates, covariance=replace(errors, matrices=matrices))

    def _contrasts(self, directions: Array, mixing: Array) -> sparse.csc_array:
        """Return the contrasts of one move of the family, along each row of `mixing`."""
        slopes = sparse.kron(directions[:, None], mixing.T)
        return sparse.vstack(
            [sparse.csr_array((self.problem.entries.min(), len(mixing))), slopes], "csc"
        )

    def _subjects(self) -> list[tuple[str, str | None, str | None, Array]]:
        """Return what has a slope: its part, its items, and its factor on each direction."""
        (matrix, kinds, subjects), average = self.problem.directions, self.distribution.average
        if CARE in kinds:
            return [(CARE, None, None, subjects[CARE])]
        found: list[Any] = [(ITEMS, item, None, row) for item, row in subjects.items()]
        for (block, place), kind in zip(average.layout, (PAIRS, AFFINITIES), strict=False):
            rows = zip(block.subjects(), matrix[place] * (kinds == kind), strict=True)
            found += [(kind, *pair, row) for pair, row in rows if kind in kinds]
        return found

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """What one unit of each plain `column` adds, with its error, interval and p-value.

        The `part` is an item's score against the average item's; a pair's score beyond its two
        items'; a pair's affinity; or care, the log of theta. A category is against the average one.
        `column_sd` is the standard deviation of a column of numbers, and 1 for a category.
        """
        design, tables = self.distribution.design, []
        plain_terms = [term.label for term in design.coding.terms if not isinstance(term, Smooth)]
        chosen = np.isin(design.sources, plain_terms)
        mixing = (design.mixing * (design.sources[:, None] == design.terms))[chosen]
        for *subject, directions in self._subjects() if plain_terms else ():
            figures = self.estimates.intervals(contrasts := self._contrasts(directions, mixing))
            cells = design.sources[chosen], np.array(design.names)[chosen], *subject, *figures
            table = pd.DataFrame(dict(zip(_COLUMNS, cells, strict=True)))
            p_values = self.estimates.p_values(*self._under_no_effect.intervals(contrasts)[:2])
            tables.append(table.assign(p_value=p_values, column_sd=design.sds[chosen]))
        if not tables:
            return pd.DataFrame(columns=[*_COLUMNS, "p_value", "column_sd"])
        return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Wald's test that a plain term's slopes are all 0, for each `part` that it moves."""
        kinds, terms = self.problem.directions.kinds, self.distribution.design.terms
        parts = {kind: self.problem.entries[kinds == kind] for kind in kinds.tolist()}
        rows = [
            (term, kind, *self._under_no_effect.joint_test(entries[:, terms == term].ravel()))
            for term in self.coefficients["term"].unique()
            for kind, entries in parts.items()
        ]
        return pd.DataFrame(rows, columns=["term", "part", "df", "statistic", "p_value"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """What each smooth term adds to each item's score, or to care, along each column."""
        design, tables = self.distribution.design, []
        for term in (term for term in design.coding.terms if isinstance(term, Smooth)):
            count = len(term.shapes(design.coding).variances)
            starts, curves = np.flatnonzero(design.sources == term.label)[::count], {}
            for start in starts:
                category = design.names[start].removeprefix(f"{term.label}[").rpartition("][")[0]
                for name, directions in self.problem.directions.subjects.items():
                    matrix = self._contrasts(directions, design.mixing[start : start + count])
                    curves[f"{category}, {name}" if category else name] = matrix
            tables.append(term.table(design.coding, self.estimates, curves))
        return pd.concat(tables or [pd.DataFrame(columns=CURVE_COLUMNS)], ignore_index=True)

    def summary(self) -> pd.DataFrame:
        """Return the `coefficients`."""
        return self.coefficients

    def _clear(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that are clearly not 0, allowing for their number; the clearest first."""
        clear = clearly_not_zero(table["p_value"].to_numpy(float), self.settings.level)
        return table[clear].sort_values("p_value", kind="stable")

    @property
    def findings(self) -> list[str]:
        """Which terms matter, and for which items or pairs, in words."""
        clear, lines = dict(list(self._clear(self.terms).groupby("term", sort=False))), []
        for term, parts in clear.items():
            rows = self._clear(self.coefficients.merge(parts[["term", "part"]]))
            effects = [_effect(name, part) for name, part in rows.groupby("column", sort=False)]
            spread = "Its effect is spread out, and no item or pair stands out."
            lines.append(f"{term} matters. {' '.join(effects[:_MOST_NAMED]) or spread}")
        tests = self.terms.groupby("term", sort=False)["p_value"].count()
        if unclear := [term for term in tests.index[tests > 0] if term not in clear]:
            lines.append(f"Given the other terms, no effect is clear for {listing(unclear, 20)}.")
        if not tests.all():
            lines.append(f"The data allow no test of {listing(tests.index[tests == 0], 20)}.")
        for term, points in self.curves.groupby("term", sort=False):
            lines.append(_curve_finding(str(term), points, self.fitted.spreads))
        return lines

    def figures(self) -> dict[str, Any]:
        """Return what `compare` gives of each fit."""
        return self._json(*_FIGURES, "reliable", **self._shared_figures())

    def to_dict(self) -> dict[str, Any]:
        tables = self._json("coefficients", "terms", "curves", "findings")
        return self.figures() | tables | {"level": self.settings.level}

    def blocks(self) -> list[Block]:
        table, careful = self.coefficients, CARE in self.problem.directions.kinds
        blocks: list[Block] = [
            f"{self._heading()}, with the formula {self.formula}.",
            f"Consensus{'' if careful else ' of an average ranker'}: {' > '.join(self.consensus)}",
            *filter(None, [cluster_sentence(self.cluster_by)]),
            *self.findings,
            self._figure_table(),
        ]
        if len(table):
            moved = "an item's score, or to a pair's beyond what its two items explain"
            text = (
                "Slopes: what one unit of a column, or a category against the average one, adds to "
                f"{'the log of theta. More is more careful' if careful else moved}."
            )
            if self.prior.precision.any():
                text += " A prior shrinks the slopes and their intervals, but not the tests."
            if len(table) > _MOST_ROWS:
                text += f" Of {len(table):,}, only the clearest are shown; --json gives all."
                table = table.nsmallest(_MOST_ROWS // 2, "p_value").sort_index()
            table = table.drop(columns=["term", "column_sd"]).dropna(axis=1, how="all")
            blocks += [text, table.fillna({"other": ""})]
        return [*blocks, *curve_blocks(self.curves), *self._spread_blocks()]


def _effect(column: object, rows: pd.DataFrame) -> str:
    """Say what the clear slopes of one column do."""
    rising, phrases = rows["estimate"] > 0, []
    for up, wording in ((True, "up"), (False, "down")):
        if len(items := rows[(rows["part"] == ITEMS) & (rising == up)]["item"]):
            phrases.append(f"moves {listing(items)} {wording}")
    for row in rows[rows["part"] != ITEMS].head(_MOST_NAMED).itertuples():
        up = row.estimate > 0
        ahead, behind = (row.item, row.other) if up else (row.other, row.item)
        phrases.append(
            {
                CARE: f"goes with {'more' if up else 'less'} careful sorting",
                PAIRS: f"favours {ahead!r} against {behind!r} in particular",
                AFFINITIES: f"puts {ahead!r} and {behind!r} {'closer' if up else 'further apart'}",
            }[row.part]
        )
    subject = str(column) if str(column).endswith("]") else f"A higher {column}"
    return f"{subject} {'; '.join(phrases)}."


def _curve_finding(term: str, points: pd.DataFrame, spreads: list[dict[str, Any]]) -> str:
    """Say whether a smooth term's spread is clearly above 0, and where its curves swing most."""
    sds = (row for row in spreads if row["term"].startswith(f"{term}: "))
    if not any(row["lower"] for row in sds if "1/length" not in row["term"]):
        return f"No effect is clear for {term}."
    swings = points.groupby(["column", "curve"], sort=False)["estimate"].agg(np.ptp)
    widest = (
        f"{name} along {column} (by {swing:.2g})"
        for (column, name), swing in swings.nlargest(_MOST_NAMED).items()
    )
    return f"{term} matters. The widest swings are those of {', '.join(widest)}."
