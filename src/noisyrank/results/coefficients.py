"""The parameters of a choice model other than its scores, and the test of each term."""

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.options import IN_POINTS
from noisyrank.choice.problem import ITEM
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.display import Block
from noisyrank.errors import listing
from noisyrank.inference.estimates import Estimates
from noisyrank.results import scales

_MOST_ROWS = 60
_COLUMNS = ["term", "item", "estimate", "se", "lower", "upper", "p_value"]


def coefficient_table(estimates: Estimates, scale: str = "log") -> pd.DataFrame:
    """Return a row per coefficient. Its `item` is None unless it is one item's slope."""
    layout = estimates.layout
    blocks = [(b, place) for b, place in layout if b.term not in (None, ITEM) and not b.penalised]
    entries = np.array([i for _, place in blocks for i in range(place.start, place.stop)], int)
    contrasts = estimates.basis[:, entries]
    figures = scales.effects(estimates, scale, contrasts) if blocks else np.empty((4, 0))
    terms = [block.name for block, _ in blocks for _ in range(len(block))]
    items = pd.Series(
        [(*names, None)[0] for b, _ in blocks for names in b.subjects()], dtype=object
    )
    columns = terms, items, *figures, estimates.p_values(*figures[:2])
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def clearly_not_zero(p_values: Array, level: float) -> Array:
    """Return which p-values stay below ``1 - level`` under Holm's correction for their number."""
    order = np.argsort(p_values)
    passed = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) < 1 - level)
    return passed[order.argsort()]


def _against_the_average(estimates: Estimates, term: str, baselines: dict[str, str]) -> pd.Series:
    """Return a p-value for each item or category of a term, against the average of them all.

    A category's baseline is one of them, with a coefficient of 0.
    """
    entries = np.flatnonzero(estimates.layout.terms == term)
    blocks = [block for block in estimates.layout.blocks if block.term == term]
    names = [(*subjects, block.name)[0] for block in blocks for subjects in block.subjects()]
    contrasts = sparse.eye_array(estimates.layout.size, format="csc")[:, entries]
    if len(baselines) == 1 and not blocks[0].items and len(names) > 1:
        ((factor, level),) = baselines.items()
        names.append(":".join(f"{f}[{level}]" if f == factor else f for f in term.split(":")))
        contrasts = sparse.csc_array(
            contrasts @ (np.eye(len(entries), len(names)) - 1 / len(names))
        )
    figures = estimates.intervals(contrasts)
    return pd.Series(estimates.p_values(*figures[:2]), names)


def term_table(estimates: Estimates, coding: Coding | None = None) -> pd.DataFrame:
    """Return a joint test of each term, and the items or categories in it that stand out."""
    layout, rows = estimates.layout, []
    for term in dict.fromkeys(b.term for b in layout.blocks if b.term and not b.penalised):
        entries, clear = np.flatnonzero(layout.terms == term), []
        if term != ITEM and len(entries) > 1:
            baselines = coding.baselines.get(term, {}) if coding else {}
            p_values = _against_the_average(estimates, term, baselines)
            clear = p_values.index[clearly_not_zero(p_values.to_numpy(), estimates.level)]
        rows.append((term, *estimates.joint_test(entries), list(dict.fromkeys(clear))))
    return pd.DataFrame(rows, columns=["term", "df", "statistic", "p_value", "differing"])


def _origin_text(coding: Coding) -> str:
    """Say at which values of the numbers the scores and the other coefficients hold."""
    origins = {name: at for term in coding.origins.values() for name, at in term.items() if at}
    values = " and ".join(
        f"{name} is {at:,{'.5g' if abs(at) < 1e5 else '.0f'}}" for name, at in origins.items()
    )
    text = f" The scores, and any term that is also in a product, hold where {values}."
    return text if origins else ""


def coefficient_blocks(
    estimates: Estimates, scale: str, coding: Coding, tested: bool
) -> list[Block]:
    """Return the coefficients and the tests of the terms, as they are printed."""
    table = coefficient_table(estimates, scale)
    if not len(table):
        return []
    unit = "in points of margin" if scale == IN_POINTS else "on the log scale"
    text = f"Coefficients: what one unit of each term adds to an alternative's utility, {unit}."
    slopes = table["item"].notna()
    if any(b.sets is not None and not (b.scores or b.penalised) for b in estimates.layout.blocks):
        reference = estimates.reference
        base = "the average item's" if reference is None else f"that of {reference}"
        text += f" An item's slope is relative to {base}."
    text += _origin_text(coding)
    if len(table) > _MOST_ROWS:
        clearest = (table["estimate"] / table["se"]).abs().fillna(0).nlargest(_MOST_ROWS // 3).index
        few = ~slopes if (~slopes).sum() <= _MOST_ROWS else False
        text += f" Of {len(table):,}, only the clearest are shown; --json gives all."
        table = table[table.index.isin(clearest) | few]
    idle = [name for name, needed in (("item", slopes.any()), ("p_value", tested)) if not needed]
    blocks: list[Block] = [text, table.drop(columns=idle)]
    terms = term_table(estimates, coding) if tested else pd.DataFrame(columns=["term", "df"])
    if len(joint := terms[(terms["df"] > 1) & (terms["term"] != ITEM)]):
        blocks.append(
            "Does a term matter as a whole? A small p-value says that it does. The last column "
            "names those that stand out from the average, allowing for how many there are. With no "
            "more clusters than degrees of freedom (df), there is no test."
        )
        blocks.append(
            joint.assign(differing=joint["differing"].map(lambda names: listing(names) or "none"))
        )
    return blocks
