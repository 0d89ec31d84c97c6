"""What every command prints: results on standard output, everything else on standard error."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from noisyrank.display import Result, as_text, plain, printable
from noisyrank.errors import NoisyRankError

TABLES = (".csv", ".tsv", ".md", ".tex")
"""The extensions that ask for a table."""


def say(text: str) -> None:
    """Print on standard output, now."""
    try:
        print(text, flush=True)
    except OSError as error:
        note(f"Error: can't write to standard output: {error.strerror}.")
        sys.exit(1 if isinstance(error, BrokenPipeError) else 2)


def note(message: str) -> None:
    """Print one line on standard error."""
    print(printable(message), file=sys.stderr)


def warn(messages: Iterable[str]) -> None:
    """Print each distinct warning on standard error."""
    for message in dict.fromkeys(messages):
        note(f"Warning: {message}")


def print_json(content: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    say(json.dumps(plain(content), indent=2, allow_nan=False))


def show(result: Result, as_json: bool) -> None:
    """Print a result for people or as JSON, and its warnings on standard error."""
    if as_json:
        print_json(result.to_dict())
    else:
        say(as_text(result.blocks()))
    warn(result.all_warnings)


@contextlib.contextmanager
def then_show(result: Result, as_json: bool) -> Iterator[None]:
    """Show a result after the block that saves it, even if the saving fails."""
    try:
        yield
    finally:
        show(result, as_json)


def write_table(table: Any, out: str | None) -> None:
    """Write a table or a result's, if that was asked for."""
    if out is not None:
        from noisyrank.io import export

        export.write_table(table, out)


def save_model(result: Result, out: str, save: Callable[[str], None]) -> None:
    """Save a fitted model with ``save(out)``, or its summary if `out` is the name of a table."""
    if Path(out).suffix.lower() in TABLES:
        write_table(result, out)
        note(f"Wrote the estimates to {out}. A table can't be loaded as a model.")
    else:
        save(out)
        note(f"Saved the model to {out}.")


def fail_for(failed: dict[str, str], total: int) -> None:
    """End with an error if some files could not be used, after the others' results are out."""
    if failed:
        summary = f"{len(failed)} of the {total} files could not be used:"
        raise NoisyRankError("\n".join([summary, *failed.values()]))


def written(data: Any, out: str, as_json: bool, remark: str = "") -> None:
    """Write rankings or comparisons to a file, and say so."""
    from noisyrank.api.reading import write_data

    warnings = [*data.warnings, *write_data(data, out)]
    if as_json:
        print_json({"out": out, "items": data.items, "n": data.n, "warnings": warnings})
    else:
        kind = type(data).__name__.lower()
        say(printable(f"Wrote {data.n:,} {kind} of {len(data.items):,} items to {out}.{remark}"))
    warn(warnings)


def write_covariance(result: Any, out: str | None) -> None:
    """Write a fit's covariance matrix with its labels, if that was asked for."""
    if out is not None:
        write_table(result.covariance().rename_axis("parameter"), out)


def write_draws(result: Any, out: str | None) -> None:
    """Write a posterior's draws, if that was asked for: as NetCDF for ArviZ, or as a table."""
    from noisyrank.io.writing import replacing

    if out is not None and Path(out).suffix.lower() == ".nc":
        with replacing(out) as scratch:
            result.posterior.to_xarray().to_netcdf(scratch, group="posterior", engine="h5netcdf")
    elif out is not None:
        write_table(result.posterior.to_frame(), out)


def write_plot(name: str, result: Any, out: str | None) -> None:
    """Write one of `plots`, if that was asked for, in the format of the file's extension."""
    if out is not None:
        from noisyrank.io.writing import replacing
        from noisyrank.report import plots
        from noisyrank.report.canvas import Sheet

        getattr(plots, name)(result, (sheet := Sheet()).subplots())
        with replacing(out) as scratch:
            sheet.savefig(scratch, format=Path(out).suffix[1:], dpi=150, bbox_inches="tight")
