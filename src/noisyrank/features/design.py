"""From a formula to numbers that describe each ranker."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from noisyrank.choice.formula.alternatives import Alternatives
from noisyrank.choice.formula.factors import Evaluator
from noisyrank.choice.formula.parsing import parse
from noisyrank.choice.predict import unknown
from noisyrank.choice.terms.smooth import Smooth
from noisyrank.choice.terms.term import Coding, Term
from noisyrank.data.arrays import Array
from noisyrank.data.rankings import Rankings
from noisyrank.errors import NoisyRankError, listing

MOST_SLOPES = 4000
_ROUNDING = 1e-9


def _varying(table: Alternatives, names: list[str]) -> list[str]:
    """Return the names whose values differ between the items of some ranking."""
    return [name for name in names if table.varies(pd.factorize(table.column(name))[0])]


def describes_rankers(data: object, formula: str) -> bool:
    """Return whether the data are rankings, and the formula names only columns of the ranker."""
    names = Coding(formula).names
    if not isinstance(data, Rankings) or "item" in names:
        return False
    try:
        return not _varying(Alternatives(data, names), names)
    except NoisyRankError:
        return False


def _check_terms(table: Alternatives, coding: Coding) -> None:
    if varying := _varying(table, coding.names):
        raise NoisyRankError(
            f"In `fit`, a formula describes who ranks, but {listing(varying)} differs between the "
            "items of a ranking. For features of the items, use `noisyrank rank --formula`."
        )
    for factor in (factor for product in parse(coding.formula) for factor in product):
        if factor.kind not in (None, "smooth"):
            raise NoisyRankError(
                f"`fit` takes columns, categories and smooth(...). For {factor.kind}(...), use "
                "`noisyrank rank --formula`."
            )


def _columns(term: Term, evaluate: Evaluator, coding: Coding) -> pd.DataFrame:
    """Return a term's numbers for each observation, with a column for every category."""
    part = term.columns(evaluate, coding)
    kept = term.kept(part, evaluate.table, coding)[0] if isinstance(term, Smooth) else part.used()
    if len(kept) > MOST_SLOPES:
        raise NoisyRankError(f"The term {term.label!r} has too many categories.")
    names = [name for block in term.blocks(part, kept) for name in block.labels()]
    return pd.DataFrame(part.dense(evaluate.table.starts, kept), columns=names)


@dataclass(frozen=True, eq=False)
class FeatureDesign:
    """The features ``(columns - means) @ mixing``, whose slopes can share one prior.

    A plain term is centred, freed of the terms that it is a product of, and scaled to a variance
    of 1. So no unit, origin or first category plays any part.
    """

    coding: Coding
    names: list[str]  # of the columns
    sources: Array  # the term of each column
    means: Array
    sds: Array  # or 1 for a column of only 0 and 1
    mixing: Array
    terms: Array  # the term of each feature

    @classmethod
    def of(cls, formula: str, table: Alternatives, most_shapes: int) -> FeatureDesign:
        evaluate = Evaluator(table, {})
        coding, shares = Coding(formula, evaluate.constants), table.weights / table.weights.sum()
        _check_terms(table, coding)
        for term in coding.terms:
            for factor in (factor for factor in term.factors if not factor.kind):
                coding.categorical[factor.label] = isinstance(evaluate(factor), pd.Categorical)
            if isinstance(term, Smooth):
                term.choose_shapes(evaluate, coding, most_shapes)
        parts = {term.label: _columns(term, evaluate, coding) for term in coding.terms}
        columns = pd.concat(parts, axis=1)
        sources, names = (columns.columns.get_level_values(n).to_numpy(object) for n in (0, 1))
        means = shares @ columns.to_numpy()
        weighted = (columns.to_numpy() - means) * shares[:, None] ** 0.5
        mixings = [_mixing(term, coding, sources, weighted, means) for term in coding.terms]
        terms = np.array(list(parts), dtype=object).repeat([part.shape[1] for part in mixings])
        sds = np.where(columns.isin([0, 1]).all(), 1.0, np.linalg.norm(weighted, axis=0))
        return cls(coding, names.tolist(), sources, means, sds, np.hstack(mixings), terms)

    def features(self, table: Alternatives) -> Array:
        """Return a row of features for each observation."""
        _check_terms(table, self.coding)
        evaluate = Evaluator(table, dict(self.coding.constants))
        found = pd.concat([_columns(t, evaluate, self.coding) for t in self.coding.terms], axis=1)
        if unseen := [(name,) for name in found if name not in self.names]:
            raise unknown(unseen)
        columns = found.reindex(columns=self.names, fill_value=0.0).to_numpy()
        return (columns - self.means) @ self.mixing


def _mixing(term: Term, coding: Coding, sources: Array, columns: Array, means: Array) -> Array:
    """Return the matrix from all columns, which are centred and weighted, to a term's features."""
    mixing, factors = np.eye(len(sources))[:, sources == term.label], _labels(term)
    if isinstance(term, Smooth):
        return mixing
    size, level = np.linalg.norm(columns @ mixing), np.linalg.norm(means @ mixing)
    lower = np.isin(sources, [other.label for other in coding.terms if _labels(other) < factors])
    scales = np.linalg.norm(columns[:, lower], axis=0).clip(1e-300)
    fit = np.linalg.lstsq(columns[:, lower] / scales, columns @ mixing, rcond=_ROUNDING)[0]
    mixing[lower] = -fit / scales[:, None]
    _, sizes, axes = np.linalg.svd(columns @ mixing, full_matrices=False)
    if not (kept := sizes > _ROUNDING * size + 1e-13 * level).any():
        raise NoisyRankError(
            f"The term {term.label!r} can't be estimated: it is the same for everyone, or only "
            "repeats other terms."
        )
    return mixing @ axes[kept].T / np.linalg.norm(sizes)


def _labels(term: Term) -> set[str]:
    return {factor.label for factor in term.factors}
