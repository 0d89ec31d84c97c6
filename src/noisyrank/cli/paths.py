"""Options that name an output, and the checks of them that come before any work."""

import contextlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import typer

from noisyrank.cli.flags import StrictCommand
from noisyrank.cli.output import TABLES, warn
from noisyrank.errors import NoisyRankError

_OUTPUTS = "noisyrank.outputs"
_DATA = (".csv", ".tsv", ".soc", ".soi", ".toc", ".toi")
_FORMATS = ".csv, .tsv, .md (Markdown) or .tex (LaTeX)"


def _option(metavar: str, help: str, check: Callable[[str], list[str]]) -> Any:
    """Return an option whose value `check` examines. That returns the files to be written."""

    def remember(context: typer.Context, option: typer.CallbackParam, path: str | None) -> Any:
        context.meta.setdefault(_OUTPUTS, {})[option.name] = check
        return path

    return typer.Option(metavar=metavar, help=help, callback=remember)


def output_option(
    metavar: str, help: str, suffixes: Sequence[str] = (), otherwise: str | None = None
) -> Any:
    """Return an option for a file that must be writable, and no other file of the command.

    If there are `suffixes`, any other extension is refused. With `otherwise`, which names the
    format that such a file gets, it draws only a warning, and .txt or no extension draws none.
    """

    def check(path: str) -> list[str]:
        from noisyrank.io.writing import check_writable

        suffix, usual = Path(path).suffix.lower(), ", ".join(suffixes)
        if suffixes and suffix not in map(str.lower, suffixes):
            if otherwise is None:
                raise NoisyRankError(f"{path}: the extension chooses the format. Use {usual}.")
            if suffix not in ("", ".txt"):
                warn([f"{path} will hold {otherwise}. The extensions known here are {usual}."])
        check_writable(path)
        return [path]

    return _option(metavar, help, check)


def table_option(help: str) -> Any:
    """Return an option for `write_table`. The formats are added to `help`."""
    return output_option("FILE.csv", f"{help}, as {_FORMATS}.", TABLES, "CSV")


def plot_option(help: str) -> Any:
    """Return an option for `write_plot`."""
    return output_option("FILE.png", help, (".png", ".svg", ".pdf"))


def model_option(metavar: str, form: str) -> Any:
    """Return an option for `save_model`. `metavar` ends in the extension of the model's `form`."""
    help = f"Save the model as {form}, or its estimates as {_FORMATS}."
    return output_option(metavar, help, (Path(metavar).suffix, *TABLES), form)


def data_option() -> Any:
    """Return an option for a file of rankings or comparisons."""
    return output_option("FILE", "A .csv or .tsv table, or PrefLib: .soc, .soi, .toc, .toi.", _DATA)


def folder_option(help: str, holds: Sequence[str] = ()) -> Any:
    """Return an option for a folder, which need not exist. `holds` names files that it will get."""

    def check(path: str) -> list[str]:
        from noisyrank.io.writing import check_folder

        check_folder(path)
        return [str(Path(path, name)) for name in holds]

    return _option("FOLDER", help, check)


def _identity(path: str) -> object:
    """Return what all the names of one file share. ``-`` is the file on standard input."""
    with contextlib.suppress(OSError):
        status = os.fstat(0) if path == "-" else Path(path).stat()
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


class _CheckedCommand(StrictCommand):
    """A command whose inputs are its arguments, and its other options with FILE in the metavar."""

    def invoke(self, ctx: Any) -> Any:
        checks = ctx.meta.get(_OUTPUTS, {})
        taken = {}
        for option in self.params:
            reads = option.param_type_name == "argument" or "FILE" in (option.metavar or "")
            if reads and option.name not in checks and (value := ctx.params.get(option.name)):
                for path in value if isinstance(value, list | tuple) else [value]:
                    taken[_identity(str(path))] = "its own data"
        for name, check in checks.items():
            for path in check(ctx.params[name]) if ctx.params[name] else []:
                if clash := taken.get(_identity(path)):
                    raise NoisyRankError(
                        f"{path}: the command would replace {clash}. Choose another name."
                    )
                taken[_identity(path)] = "another of its outputs"
        return super().invoke(ctx)


def check_outputs_first(app: typer.Typer) -> None:
    """Make every command of `app` check its outputs once all of its options are known."""
    for command in app.registered_commands:
        command.cls = _CheckedCommand
    for group in app.registered_groups:
        if group.typer_instance:
            check_outputs_first(group.typer_instance)
