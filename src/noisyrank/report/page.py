"""The page itself, and the result that stands for it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from typing import Any

import jinja2
import pandas as pd

from noisyrank._version import __version__
from noisyrank.data.units import cluster_sentence
from noisyrank.display import Block, Result, printable
from noisyrank.io.files import PathLike
from noisyrank.io.writing import write_text
from noisyrank.report.analysis.analysis import Analysis
from noisyrank.report.blocks import Listing, Notes, Part, Picture
from noisyrank.report.sections.ballots import ballot_finding, ballot_section
from noisyrank.report.sections.camps import camp_finding, camp_section
from noisyrank.report.sections.data import data_section
from noisyrank.report.sections.effects import effect_finding, effect_section
from noisyrank.report.sections.findings import first_finding, gap_finding, order_finding, simulated
from noisyrank.report.sections.groups import group_finding, group_section
from noisyrank.report.sections.history import history_finding, history_section
from noisyrank.report.sections.judges import judge_finding, judge_section
from noisyrank.report.sections.leaderboard_table import leaderboard_table
from noisyrank.report.sections.model_findings import fit_finding, model_finding
from noisyrank.report.sections.models import fit_section, model_section
from noisyrank.report.sections.order import order_section, score_picture
from noisyrank.report.sections.segments import segment_finding, segment_section
from noisyrank.report.sections.survey import survey_finding, survey_section
from noisyrank.report.sections.transfers import transfer_finding, transfer_section
from noisyrank.report.wording import as_html, as_plain, counted

# By key in the JSON: the heading, and what gives the sentences. Those that are empty are left out.
_FINDINGS: dict[str, tuple[str, Callable[[Analysis], str]]] = {
    "first": ("", first_finding),
    "order": ("The order", order_finding),
    "gaps": ("Which gaps are real", gap_finding),
    "history": ("Over time", history_finding),
    "effects": ("What else matters", effect_finding),
    "attributes": ("What people weigh", survey_finding),
    "head_to_head": ("Head to head", ballot_finding),
    "groups": ("The groups", group_finding),
    "camps": ("The camps", camp_finding),
    "transfers": ("Second choices", transfer_finding),
    "segments": ("Who prefers what", segment_finding),
    "judges": ("The judges", judge_finding),
    "model": ("The best model", model_finding),
    "fit": ("Whether it fits", fit_finding),
}
_SECTIONS: dict[str, Callable[[Analysis], list[Part]]] = {
    "Order": order_section,
    "Over time": history_section,
    "Effects": effect_section,
    "Attributes": survey_section,
    "Head to head": ballot_section,
    "Groups": group_section,
    "Camps": camp_section,
    "Transfers": transfer_section,
    "Segments": segment_section,
    "Judges": judge_section,
    "Models": model_section,
    "Fit": fit_section,
    "Data": data_section,
}
_OBSERVATIONS = {"best-worst": "best-worst set", "choice": "choice"}


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """A page that has been written.

    Attributes
    ----------
    out : str
    kind : {"rankings", "comparisons"}
    findings : dict
        The page's sentences by topic, in its order. ``order``, ``gaps`` and ``fit`` are always
        there, and ``first``, the direct answer, wherever the items have one order.
    order : list of str
        The items, best first within each set that comparisons link.
    best_model : str or None
        None unless ranking models were compared.
    cluster_by : tuple of str
        The columns that the errors are clustered by.
    tables : dict of DataFrame
        The page's tables at full precision, by the names of their exported files.
    exported : list of str
        The files that ``export`` wrote.
    """

    out: str | None
    kind: str
    findings: dict[str, str]
    order: list[str]
    best_model: str | None
    cluster_by: tuple[str, ...]
    warnings: tuple[str, ...]
    tables: dict[str, pd.DataFrame]
    exported: list[str] = field(default_factory=list)

    @property
    def table(self) -> pd.DataFrame:
        """The leaderboard, or the coefficients if the items have no scores."""
        return next(iter(self.tables.values()))

    def to_dict(self) -> dict[str, Any]:
        names = (name for name in vars(self) if name != "tables")
        return self._json(*names, leaderboard=self.tables.get("leaderboard", []))

    def blocks(self) -> list[Block]:
        closing = [cluster_sentence(self.cluster_by)]
        if self.out:
            closing.append(f"Wrote the report to {self.out}.")
        if self.exported:
            closing.append(f"Exported {counted(len(self.exported), 'file')}.")
        return [text for text in (*self.findings.values(), " ".join(closing).strip()) if text]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"sentence": as_html, "printable": printable}
    source = resources.files("noisyrank.report").joinpath("page.html.jinja").read_text("utf-8")
    return environment.from_string(source)


@dataclass(frozen=True, eq=False)
class Page:
    """An analysis in words, figures and tables."""

    analysis: Analysis
    title: str | None
    command: str  # the record of how it was made
    seed: int

    @cached_property
    def _findings(self) -> dict[str, str]:
        return {key: text for key, (_, say) in _FINDINGS.items() if (text := say(self.analysis))}

    @cached_property
    def _leaderboard(self) -> Listing | None:
        analysis, board = self.analysis, self.analysis.leaderboard
        return leaderboard_table(board.published(analysis.data), analysis) if board else None

    @cached_property
    def _plot(self) -> Picture | None:
        return score_picture(self.analysis.leaderboard) if self.analysis.leaderboard else None

    @cached_property
    def _sections(self) -> dict[str, list[Part]]:
        sections = {title: [*filter(None, of(self.analysis))] for title, of in _SECTIONS.items()}
        return {title: parts for title, parts in sections.items() if parts}

    @property
    def parts(self) -> list[Part]:
        """Every paragraph, figure and table, in the order of reading."""
        rest = [part for parts in self._sections.values() for part in parts]
        return [part for part in (self._plot, self._leaderboard, *rest) if part]

    def report(self) -> Report:
        """Return the result, before any file is written."""
        analysis = self.analysis
        return Report(
            out=None,
            kind=analysis.kind,
            findings={topic: as_plain(text) for topic, text in self._findings.items()},
            order=analysis.order,
            best_model=analysis.best.model if analysis.best else None,
            cluster_by=analysis.cluster_by,
            warnings=(*analysis.warnings, *analysis.model_warnings, *analysis.group_warnings),
            tables={p.name: p.frame for p in self.parts if isinstance(p, Listing) and p.name},
        )

    def write(self, out: PathLike) -> None:
        """Write the page, whole or not at all."""
        analysis, data = self.analysis, self.analysis.data
        noun = _OBSERVATIONS.get(analysis.task or "", analysis.kind[:-1])
        size = f"{counted(data.n, noun)} of {len(data.items):,} items"
        size += f", by {len(analysis.panel.table):,} judges" if analysis.panel else ""
        html = _template().render(
            title=self.title or data.source or analysis.kind.title(),
            size=size,
            simulated=simulated(analysis),
            answer=self._findings.get("first"),
            plot=self._plot,
            leaderboard=self._leaderboard,
            findings={_FINDINGS[k][0]: text for k, text in self._findings.items() if k != "first"},
            warnings=Notes("Warnings", analysis.warnings),
            further={"Groups": analysis.group_warnings, "Models": analysis.model_warnings},
            sections=self._sections,
            command=self.command,
            seed=self.seed,
            version=__version__,
        )
        write_text(out, html.encode("utf-8", "backslashreplace").decode())  # a name may not be text
