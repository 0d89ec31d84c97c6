"""Pairwise comparisons of named items. Memory grows with the pairs compared."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array, distinct_rows, factorized, frozen, spans
from noisyrank.data.cells import as_text
from noisyrank.data.name_rows import in_name_order
from noisyrank.data.observations import Observations, item_names
from noisyrank.data.paired import turned_round
from noisyrank.data.rankings import Rankings
from noisyrank.data.units import Units
from noisyrank.errors import NoisyRankError, listing

FIRST, SECOND, TIE, BOTH_BAD = range(4)
"""The outcomes of a comparison."""

OUTCOMES = ("left", "right", "tie", "both_bad")
"""How a table spells each."""

CHANCE_HEADING = "left_win_probability"
SAME_ANSWER, MARGIN = "answer_number", "first_side_margin"
GRADE, GRADE_SCALE = "verdict_grade", "verdict_scale"
LINE_UPS = ("first_side_players", "other_side_players")
MAX_PAIRS_FROM_RANKINGS = 30_000_000
_NUMERIC = ("floating", "integer", "mixed-integer-float")
_OUTCOME_WORDS = {"left": FIRST, "right": SECOND, "tie": TIE, "draw": TIE, "both_bad": BOTH_BAD}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons(Observations):
    """Comparisons of two items at a time, with ties.

    Build them with `from_pairs`, `from_duels`, `from_rankings` or ``nr.read``.

    Attributes
    ----------
    sided : bool
        Whether the data say which item was shown first (on the left).
    probabilities : bool
        Whether each outcome was given as the probability p that the left item wins. A comparison
        is then two source rows: a win with p of its count, and a loss with the rest.
    grades : tuple of str or None
        If the verdicts are graded, their names, from the left's best to the right's best.
    grade : array or None
        Each source row's position in `grades`.
    margin : array or None
        For matches with scores, by how much the left item leads in each source row: its score less
        the other's, or the reverse where the lower score wins.
    """

    first: Array  # distinct observations: the two item codes, and the outcome
    second: Array
    outcome: Array
    sided: bool = False
    bundles: Array | None = None  # per source row: the one answer that it shares with other rows
    probabilities: bool = False
    sides: tuple[str, str] | None = None  # the headings of the two items' columns
    features: pd.DataFrame | None = None  # those of the rankings that `bundles` points at
    grades: tuple[str, ...] | None = None
    grade: Array | None = None
    margin: Array | None = None

    _PER_ROW = (*Observations._PER_ROW, "bundles", "grade", "margin")

    @classmethod
    def from_pairs(
        cls,
        winners: Iterable[object],
        losers: Iterable[object],
        *,
        items: Iterable[object] | None = None,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
    ) -> Comparisons:
        """Build from the winner and the loser of each comparison.

        Parameters
        ----------
        winners, losers : lists, arrays or Series of names
        items : list, optional
            All the items. By default, those that appear, in order of name.
        counts, weights : array, optional
            How often each row was observed, and its sampling weight.
        metadata : DataFrame or dict of columns, optional
        judge : str, optional
            The metadata column that says who answered.
        """
        names, first, second = _contestants({"winner": winners, "loser": losers}, items)
        return cls.from_codes(
            names, first, second, np.full(len(first), FIRST, dtype=np.int8), sided=False,
            counts=counts, weights=weights, metadata=metadata, judge=judge,
        )  # fmt: skip

    @classmethod
    def from_duels(
        cls,
        left: Iterable[object],
        right: Iterable[object],
        winner: Iterable[object],
        *,
        items: Iterable[object] | None = None,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
    ) -> Comparisons:
        """Build from the two items shown and the outcome of each comparison.

        A `winner` is the name of one of its row's items, or "left", "right", "tie", "draw" or
        "both_bad" (a tie). Numbers from 0 to 1, with fractions among them, are the probabilities
        that the left item wins. The other arguments are those of `from_pairs`.
        """
        names, first, second = _contestants({"left item": left, "right item": right}, items)
        rest = {"counts": counts, "weights": weights, "metadata": metadata, "judge": judge}
        winner = _column("winner", winner)
        if len(winner) != len(first):
            raise NoisyRankError(f"There are {len(first)} rows but {len(winner)} winners.")
        if (chances := _chances(winner, names)) is not None:
            wins = np.full(len(first), FIRST, dtype=np.int8)
            return cls.from_codes(names, first, second, wins, sided=True, **rest).won_with(chances)
        codes, words = _factorize("winner", winner)
        outcome = np.array([_OUTCOME_WORDS.get(word.casefold(), -1) for word in words], np.int8)
        outcome, named = outcome[codes], pd.Index(names).get_indexer(words)
        if named.max() >= 0:
            named = named[codes]
            outcome = np.where(named == first, FIRST, np.where(named == second, SECOND, outcome))
        if (unknown := outcome < 0).any():
            row = unknown.argmax()
            raise NoisyRankError(
                f"Row {row + 1} has the winner {words[codes[row]]!r}, which is neither "
                f"{names[first[row]]!r} nor {names[second[row]]!r}, nor one of "
                f"{listing(_OUTCOME_WORDS)}."
            )
        return cls.from_codes(names, first, second, outcome, sided=True, **rest)

    def won_with(self, chances: Array) -> Comparisons:
        """Return the same pairs, with the probability that the first wins as each outcome."""
        rows = np.repeat(np.arange(len(self)), 2)
        pairs, index = distinct_rows([self.first, self.second])
        outcomes = np.array([FIRST, SECOND], dtype=np.int8)
        return replace(
            self.take(rows),
            index=frozen((2 * index[self.index, None] + np.arange(2)).ravel()),
            first=frozen(np.repeat(self.first[pairs], 2)),
            second=frozen(np.repeat(self.second[pairs], 2)),
            outcome=frozen(np.tile(outcomes, len(pairs))),
            counts=frozen(np.column_stack([chances, 1 - chances]).ravel() * self.counts[rows]),
            bundles=frozen(rows),
            probabilities=True,
        )

    def chances(self) -> tuple[Array, Array, Array]:
        """Return a source row of each probability, its count, and the probability itself."""
        assert self.bundles is not None
        rows, codes = distinct_rows([self.bundles])
        counts = np.bincount(codes, self.counts)
        wins = np.bincount(codes, self.counts * (self.outcome[self.index] == FIRST))
        whole = np.where(np.isclose(counts, counts.round(), 1e-14, 0), counts.round(), counts)
        return rows, whole, np.divide(wins, counts, out=np.full(len(rows), 0.5), where=counts > 0)

    @classmethod
    def from_rankings(cls, rankings: Rankings) -> Comparisons:
        """Break each ranking into its pairs, and keep the pairs of one ranking as a cluster.

        Tied items give ties. With ``unranked="below"`` each ranked item beats each unranked one.
        Two unranked items are never compared.
        """
        sizes, (first, second, outcome) = _pairs_of(rankings)
        per_row = sizes[rankings.index]
        rows = np.repeat(np.arange(len(rankings)), per_row)
        pairs = spans((np.cumsum(sizes) - sizes)[rankings.index], per_row)
        weights = rankings.sampling_weights
        data = cls.from_codes(
            rankings.items, first[pairs], second[pairs], outcome[pairs], sided=False,
            counts=rankings.counts[rows], weights=None if weights is None else weights[rows],
            metadata=rankings.metadata.iloc[rows], judge=rankings.judge,
        )  # fmt: skip
        warnings = rankings.warnings
        if lone := rankings.counts[per_row == 0].sum():
            warnings += (f"Left out rankings of one item, which hold no pair: {lone:,.0f}.",)
        return replace(
            data,
            bundles=frozen(rows),
            file_rows=frozen(rankings.row_numbers[rows]),
            item_table=rankings.item_table,
            teams=rankings.teams,
            cluster_by=rankings.cluster_by,
            reading=rankings.reading,
            answered=None if rankings.answered is None else frozen(rankings.answered[rows]),
            features=rankings.features,
            decimal_mark=rankings.decimal_mark,
            source=rankings.source,
            notes=rankings.notes,
            warnings=warnings,
        )

    def further_columns(self, *, winner_first: bool = False) -> dict[str, Array]:
        """Return the columns in which a table keeps what the items and the winner do not say."""
        columns = {}
        if self.bundles is not None and not self.probabilities:
            columns[SAME_ANSWER if self.sided else "ranking"] = self.bundles + 1
        if self.grades is not None:
            columns[GRADE] = np.array(self.grades, dtype=object)[self.grade]
            columns[GRADE_SCALE] = np.full(len(self), as_text(self.grades), dtype=object)
        turned = (self.outcome[self.index] == SECOND) & winner_first
        if self.margin is not None:
            columns[MARGIN] = np.where(turned, -self.margin, self.margin)
        if self.teams is not None:
            players = np.array([as_text(self.teams[item]) for item in self.items], dtype=object)
            sides = players[np.array([self.first, self.second])[:, self.index]]
            columns |= dict(zip(LINE_UPS, np.where(turned, sides[::-1], sides), strict=True))
        return columns

    def to_frame(self) -> pd.DataFrame:
        """Return one row per source row, with the metadata first.

        The columns are winner and loser where that loses nothing, else left, right and winner
        ("left", "right", "tie" or "both_bad"); then count, weight and ranking where they apply.
        Probabilities have one row each, with left_win_probability in place of winner.
        """
        rows: Any = slice(None)
        counts, names = self.counts, np.array(self.items, dtype=object)
        words = np.array(OUTCOMES, dtype=object)
        result = {"winner": words[self.outcome[self.index]]}
        if self.probabilities:
            rows, counts, chances = self.chances()
            result = {CHANCE_HEADING: chances}
        first, second = names[self.first[self.index[rows]]], names[self.second[self.index[rows]]]
        columns: dict[str, Any] = {"winner": first, "loser": second}
        if self.sided or (self.outcome != FIRST).any():
            columns = {"left": first, "right": second, **result}
        columns |= self.amount_columns(rows, counts, "weight")
        columns |= {name: values[rows] for name, values in self.further_columns().items()}
        clashes = {name: f"{name} (metadata)" for name in columns}
        metadata = self.metadata.iloc[rows].reset_index(drop=True)
        swaps = turned_round(list(metadata.columns), self.sides, self.sided)
        return metadata.rename(columns=swaps | clashes).assign(**columns)

    @classmethod
    def from_codes(
        cls,
        items: Iterable[object],
        first: Array,
        second: Array,
        outcome: Array,
        *,
        sided: bool,
        counts: Any = None,
        weights: Any = None,
        metadata: Any = None,
        judge: str | None = None,
    ) -> Comparisons:
        """Build from two item codes and an outcome for each source row."""
        names = item_names(items)
        if (same := first == second).any():
            row = same.argmax()
            raise NoisyRankError(f"Row {row + 1} compares {names[first[row]]!r} with itself.")
        kept, index = distinct_rows([first, second, outcome])
        return cls(
            items=names,
            first=frozen(first[kept], np.int32),
            second=frozen(second[kept], np.int32),
            outcome=frozen(outcome[kept], np.int8),
            sided=sided,
            **cls._row_fields(index, counts, weights, metadata, judge),
        )

    @property
    def n_distinct(self) -> int:
        return len(self.first)

    def _taken_fields(self, used: Array, rows: Array) -> dict[str, Any]:
        return {name: frozen(getattr(self, name)[used]) for name in ("first", "second", "outcome")}

    def _without_idle_items(self) -> Comparisons:
        used, codes = np.unique([self.first, self.second], return_inverse=True)
        first, second = (frozen(side, np.int32) for side in codes.reshape(2, -1))
        return replace(self, items=tuple(self.items[c] for c in used), first=first, second=second)

    @cached_property
    def n(self) -> int | float:
        """The number of comparisons: the sum of the counts."""
        total = float((self.chances()[1] if self.probabilities else self.counts).sum())
        return int(total) if total.is_integer() else total

    @property
    def n_answers(self) -> float:
        return self.n if self.bundles is None or self.probabilities else self.single_answers().size

    def single_answers(self) -> Units:
        if self.bundles is None:
            return super().single_answers()
        if self.probabilities:
            codes, copies = distinct_rows([self.bundles])[1], self.chances()[1]
            shares = self.counts / np.where(copies > 0, copies, 1)[codes]
            return self._units_of(codes, copies, shares, clustered=False)
        _, rows, codes = np.unique(self.bundles, return_index=True, return_inverse=True)
        return self._units_of(codes, self.counts[rows], 1.0, clustered=True)

    def __repr__(self) -> str:
        return f"<Comparisons: {self.n:,} among {len(self.items):,} items: {listing(self.items)}>"


def _column(what: str, values: Any) -> Any:
    """Return one value per comparison as something that pandas can factorize."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise NoisyRankError(f"Give one {what} per comparison, as a list; not {values!r}.")
    if isinstance(values, np.ndarray | pd.Series | pd.Index | pd.Categorical):
        return values
    if hasattr(values, "__array__"):  # a column of Polars or Arrow
        return np.asarray(values)
    return np.fromiter(values, object, len(values) if isinstance(values, list) else -1)


def _chances(winners: Any, names: tuple[str, ...]) -> Array | None:
    """Return the winners as probabilities, if they are fractions that name no items."""
    if pd.api.types.infer_dtype(winners[:100]) not in _NUMERIC or np.ndim(winners) != 1:
        return None
    chances = pd.to_numeric(np.asarray(winners), errors="coerce").astype(float)
    fractions = chances[(chances > 0) & (chances < 1)]
    if not len(fractions) or set(map(as_text, fractions[:100].tolist())) <= set(names):
        return None
    if (bad := ~((chances >= 0) & (chances <= 1))).any():
        raise NoisyRankError(
            f"Row {bad.argmax() + 1} has the probability {np.asarray(winners)[bad.argmax()]}; it "
            "must be from 0 to 1."
        )
    return chances


def _factorize(what: str, values: Any) -> tuple[Array, list[str]]:
    """Return each value's code, and the names in order of their codes."""
    column = _column(what, values)
    try:
        codes, found = factorized(column)
    except (TypeError, ValueError):
        raise NoisyRankError(f"Each {what} must be one name.") from None
    names = list(map(as_text, found.tolist()))
    blank = codes < 0 if "" not in names else (codes < 0) | (codes == names.index(""))
    if blank.any():
        raise NoisyRankError(f"Row {blank.argmax() + 1} has no {what}. Remove such rows.")
    return codes, names


def _contestants(
    columns: dict[str, Any], items: Iterable[object] | None
) -> tuple[tuple[str, ...], Array, Array]:
    """Return the items, and the item codes of two columns of names."""
    sides = [_factorize(what, values) for what, values in columns.items()]
    lengths = [len(codes) for codes, _ in sides]
    if lengths[0] != lengths[1]:
        one, other = columns
        raise NoisyRankError(f"There are {lengths[0]} {one}s but {lengths[1]} {other}s.")
    if not lengths[0]:
        raise NoisyRankError("There are no comparisons.")
    if items is None:
        items = in_name_order(name for _, names in sides for name in names)
    names = item_names(items)
    known, coded = pd.Index(names), []
    for codes, found in sides:
        lookup = known.get_indexer(found).astype(np.int32)
        if (lookup < 0).any():
            row = (lookup[codes] < 0).argmax()
            raise NoisyRankError(f"Row {row + 1} has the unknown item {found[codes[row]]!r}.")
        coded.append(lookup[codes])
    return names, coded[0], coded[1]


def _pairs_of(rankings: Rankings) -> tuple[Array, Array]:
    """Return each distinct ranking's number of pairs, and their first, second and outcome."""
    k, lengths = len(rankings.items), rankings.lengths
    below = rankings.unranked_below()
    sizes = lengths * (lengths - 1) // 2 + below * lengths * (k - lengths)
    total = int(sizes[rankings.index].sum())
    if not 0 < total <= MAX_PAIRS_FROM_RANKINGS:
        raise NoisyRankError(
            f"These rankings hold {total:,} pairs; from 1 to {MAX_PAIRS_FROM_RANKINGS:,} can be "
            "ranked. `noisyrank fit` works on the rankings themselves."
        )
    table = np.empty((3, sizes.sum()), dtype=np.int32)
    starts = np.cumsum(sizes) - sizes
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        orders, levels = rankings.orders[rows, :length], rankings.levels[rows, :length]
        if below:
            unranked = np.ones((len(rows), k), dtype=bool)
            np.put_along_axis(unranked, orders, False, axis=1)
            rest = np.nonzero(unranked)[1].reshape(len(rows), k - length)
            orders, levels = np.hstack([orders, rest]), np.hstack([levels, np.full_like(rest, k)])
        above, under = np.triu_indices(length, 1, orders.shape[1])
        outcome = np.where(levels[:, above] == levels[:, under], TIE, FIRST)
        places = starts[rows, None] + np.arange(len(above))
        table[:, places] = orders[:, above], orders[:, under], outcome
    return sizes, table
