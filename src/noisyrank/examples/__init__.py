"""Example data. All of it is simulated, by the code in this package."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from noisyrank.errors import choose

if TYPE_CHECKING:
    from noisyrank.data.comparisons import Comparisons
    from noisyrank.data.rankings import Rankings

EXAMPLES = ("drinks", "nonce-loans")


def example(name: str) -> Rankings | Comparisons:
    """Return a simulated data set.

    "drinks" is 600 rankings of six drinks by two kinds of people, with a ``shift`` column.
    "nonce-loans" is 1,600 forced choices among five constraints, with a ``participant`` column.
    """
    module = choose("example", name, EXAMPLES).replace("-", "_")
    return importlib.import_module(f"{__name__}.{module}").simulate()
