"""Reading, describing and writing rankings and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from noisyrank.data.arrays import Array
from noisyrank.data.comparisons import Comparisons
from noisyrank.data.rankings import Rankings
from noisyrank.declared import documents
from noisyrank.errors import NoisyRankError, emit
from noisyrank.io.files import PathLike
from noisyrank.io.formats.preflib import TYPES
from noisyrank.io.formats.preflib_writer import write_preflib
from noisyrank.io.options import Options
from noisyrank.io.sources import amended, read_source
from noisyrank.io.tidy import write_tidy
from noisyrank.results.description import Description, describe_data

Data: TypeAlias = Rankings | Comparisons
Source: TypeAlias = PathLike | pd.DataFrame | Any
"""A path, a frame of pandas, Polars or Arrow, or a list of records."""


@documents(Options)
def read(source: Source, **reading: Any) -> Rankings | Comparisons:
    """Read rankings or pairwise comparisons.

    The layout is recognised where only one reading is possible, and the result's ``notes`` say
    which it was. Otherwise the error lists the options that would settle it. Where an option takes
    several names, they can be a list. `where` can be a dict, and a FILE can be a data frame.

    Parameters
    ----------
    source : path, data frame or list of dicts
        A CSV, TSV, xlsx, Parquet, JSON Lines, PrefLib, BLT or Praat ResultsMFC file, which may be
        compressed; ``"-"`` for standard input; ``"preflib:00024-00000001.soc"`` to download that
        file; or a frame of pandas, Polars or Arrow.
    """
    return _read(source, Options.checked(reading))


def _read(source: Source, options: Options) -> Data:
    data = read_source(source, options)
    emit(data.warnings)
    return data


def _columns_of(formula: str | Sequence[str]) -> tuple[str, ...]:
    from noisyrank.choice.terms.term import Coding  # reading alone loads no numerical code

    formulas = [formula] if isinstance(formula, str) else formula
    return tuple(name for text in formulas for name in Coding(text).names)


def as_data(
    source: Source | Data, formula: str | Sequence[str] | None = None, /, **reading: Any
) -> Rankings | Comparisons:
    """Return rankings and comparisons as they are, and read anything else.

    `reading` are the options of `read`. Ready data take only `where`, `unranked`, `judge`,
    `item_table` and `judge_table`. Where the items' columns are in doubt, those that a `formula`
    reads are not among them.
    """
    options = Options.checked(reading)
    if not isinstance(source, Rankings | Comparisons):
        return _read(source, replace(options, covariates=_columns_of(formula) if formula else ()))
    data = amended(source, options)
    emit(data.warnings[len(source.warnings) :])
    return data


def read_questions(
    source: Source | Data, *, like: dict[str, Any] | None = None, **reading: Any
) -> tuple[Rankings | Comparisons, Array]:
    """Read like `as_data`, but keep the rows that only say what is shown.

    `like` is the `reading` of other data. It is followed where the table has its columns, and the
    options do not say otherwise. Its key ``attributes`` lists the columns that describe a product.

    Returns
    -------
    data : Rankings or Comparisons
    answered : array of bool
        Whether each source row has an outcome. If not, its items are all tied.
    """
    if isinstance(source, Rankings | Comparisons):
        data = as_data(source, **reading)
    else:
        data = _read(source, replace(Options.checked(reading), asked=True, like=like))
        if isinstance(data, Rankings) and like and not data.unranked:
            data = replace(data, unranked=like.get("options", {}).get("unranked"))
    return data, np.ones(len(data), dtype=bool) if data.answered is None else data.answered


def write_data(data: Data, path: PathLike) -> list[str]:
    """Write `data` in the format of the extension, and return what that could not hold."""
    suffix = Path(path).suffix[1:].lower()
    if suffix in TYPES:
        return write_preflib(data, path)
    if suffix in ("csv", "tsv"):
        return write_tidy(data, path)
    raise NoisyRankError(
        f"{path}: the extension chooses the format. Use .csv or .tsv for a table, or .soc, .soi, "
        ".toc or .toi for PrefLib."
    )


def write(data: Source | Data, path: PathLike, **reading: Any) -> None:
    """Write rankings or comparisons so that `read` gives them back with no options.

    The extension chooses the format: .csv or .tsv for a tidy table, or .soc, .soi, .toc or .toi
    for PrefLib. What the format can't hold is refused, or named in a warning. Other keywords are
    the options of `read`.
    """
    emit(write_data(as_data(data, **reading), path))


def describe(data: Source | Data, **reading: Any) -> Description:
    """Summarise rankings or comparisons: what was read, and how each item fared.

    The keywords are the options of `read`.
    """
    return describe_data(as_data(data, **reading))
