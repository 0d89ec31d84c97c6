"""The columns that say which of the items shown was chosen, or was best and worst."""

from noisyrank.data.headings import vocabulary, words
from noisyrank.io.columns.headings import winner_columns
from noisyrank.io.columns.sides import paired_columns
from noisyrank.io.options import Options
from noisyrank.io.tables.table import Table

_ENDS = [("best", "worst"), ("most", "least"), ("pos", "neg"), ("positive", "negative"), ("b", "w")]
_CHOSEN = vocabulary("best pick picked chosen choice selected clicked favourite favorite")
_BESIDE = vocabulary("is was item option alt alternative")


def end_columns(table: Table, columns: list[int]) -> list[list[int]]:
    """Return the pairs of columns that are headed as a best and a worst."""
    return [pair.columns for pair in paired_columns(table, columns, _ENDS)]


def answer_options(table: Table, columns: list[int]) -> dict[str, str]:
    """Return the options that name the columns of a choice, or of a best and a worst."""
    return dict(zip(("best_column", "worst_column"), table.headings(columns), strict=False))


def answer_columns(table: Table, free: list[int], options: Options) -> list[list[int]]:
    """Return each answer that the options or the headings name: a best and a worst, or a choice."""
    if options.best_column:
        options.refuse(["winner"], "--best-column")
    if best := table.given(options, "best_column") or table.given(options, "winner"):
        columns = best + table.given(options, "worst_column")
        if len(set(columns)) < len(columns):
            raise table.error("--best-column and --worst-column name the same column.")
        return [columns]
    if options.worst_column:
        raise table.error("--worst-column needs --best-column.")
    if (ends := end_columns(table, free)) and options.layout != "choice":
        return ends
    rests = {c: [word for word in words(table.header[c]) if word not in _BESIDE] for c in free}
    chosen = [column for column, rest in rests.items() if len(rest) == 1 and rest[0] in _CHOSEN]
    return [[column] for column in dict.fromkeys(chosen + winner_columns(table, free))]
