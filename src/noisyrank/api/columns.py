"""The columns that group the rows: how they are named, and when one looks like a mistake."""

import re
from typing import Any

from noisyrank.choice.formula.columns import Data
from noisyrank.data.headings import person_rank

_MANY_VALUES = 12
_IDENTIFIER = re.compile(
    r"(.*[\W_])?(id|no|number|prompt|question|block|round|farm)", re.IGNORECASE
)


def likely_judge(data: Data) -> str | None:
    """Return the metadata column whose heading most surely says who answered."""
    ranks = {name: rank for name in data.metadata if (rank := person_rank(name)) is not None}
    return min(sorted(ranks), key=ranks.__getitem__, default=None)


def column_spec(data: Data, names: Any) -> str | None:
    """Return one column, or several as "A,B", spelled as the data spell them."""
    return (
        None
        if names is None or (isinstance(names, str) and not names)
        else ",".join(data.columns_named(names))
    )


def many_values(data: Data, by: str | None) -> list[str]:
    """Warn if --by makes a group of each of many values of what seems to be a measurement."""
    for name in data.columns_named(by) if by else ():
        named = name == data.judge or _IDENTIFIER.fullmatch(name)
        if (
            not named
            and (values := data.column(name)).dtype.kind == "f"
            and values.nunique() > _MANY_VALUES
        ):
            return [
                f"--by makes a group of each of the {values.nunique():,} numbers in {name!r}. If "
                f"that is a measurement, `fit --split-by {name}` finds where preferences change, "
                f"and `rank --formula 'item + item:{name}'` gives each item a slope."
            ]
    return []
