"""Serving a study to many judges, each in a browser."""

from __future__ import annotations

import contextlib
import importlib.util
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from noisyrank import parallel
from noisyrank.api import judging
from noisyrank.api.collecting import concluded, new_study
from noisyrank.collecting.serving.desk import MOST_JUDGES, Desk, judge_name
from noisyrank.collecting.study import Study
from noisyrank.data.arrays import Seed
from noisyrank.display import printable
from noisyrank.errors import NoisyRankError, NoisyRankWarning, check_whole, listing
from noisyrank.io.designs import Shown
from noisyrank.io.export import write_csv
from noisyrank.io.files import PathLike
from noisyrank.io.grids import side_table
from noisyrank.io.study_file import keeping_study, reading_study
from noisyrank.io.study_items import exhibits

if TYPE_CHECKING:
    from noisyrank.collecting.serving.pages import Findings

Announce = Callable[[str, dict[str, str], list[str]], None]
_USUAL_QUESTION = "Which is better?"
_LAST_PORT = 65535


class _Analyst:
    """The work behind the owner's page. One job runs at a time, off the judges' thread."""

    def __init__(self, path: PathLike, study: Study, question: str) -> None:
        self._path, self._study, self._question = path, study, question
        self._busy = threading.Lock()

    def findings(self) -> Findings:
        from noisyrank.collecting.serving.pages import Findings

        with self._busy:
            with reading_study(self._path) as file:
                self._study.answers = file.answers()
            if not self._study.answers:
                return Findings(["There are no answers yet."], {}, ())
            try:
                result, flags = concluded(self._study), {}
            except NoisyRankError as error:
                return Findings([f"There are no standings yet: {error}"], {}, ())
            with contextlib.suppress(NoisyRankError):  # too few judges or answers to tell
                table = judging.judges(result.comparisons).table.dropna(subset="flag")
                flags = dict(zip(table["judge"], table["flag"], strict=True))
        *standings, verdict = result.blocks()
        return Findings([verdict, *standings], flags, result.warnings)

    def download(self, name: str) -> bytes:
        from noisyrank.api.reporting import write_report

        with self._busy, tempfile.TemporaryDirectory() as folder:
            if (out := Path(folder, name)).suffix == ".csv":
                with reading_study(self._path) as file:
                    write_csv(file.table(), out)
            else:
                write_report(self._path, out, title=self._question)
            return out.read_bytes()


def _versions(design: Any, names: Iterable[str]) -> dict[str, list[tuple[str, str]]]:
    """Return the pairs of each judge of a design."""
    if design is None:
        return {}
    shown, versions = Shown.of(side_table(design, "design")), dict[str, list[tuple[str, str]]]()
    items = list(shown.alternatives.get("item", ()))
    if not items or any(
        len(rows) != 2 or items[rows[0]] == items[rows[1]] for rows in shown.sets.values()
    ):
        raise NoisyRankError(f"{shown.name}: each set of a design to serve must be two items.")
    if others := sorted(set(items) - set(names)):
        raise NoisyRankError(f"{shown.name} has other items than the study: {listing(others)}.")
    for (version, _), (left, right) in shown.sets.items():
        versions.setdefault(version, []).append((items[left], items[right]))
    return versions


def _judge_names(judges: str | Iterable[object]) -> list[str]:
    names = [
        judge_name(str(name)) for name in (judges.split(",") if isinstance(judges, str) else judges)
    ]
    if len(set(names)) < len(names) or len(names) > MOST_JUDGES:
        raise NoisyRankError(f"--judges must name each judge once, and at most {MOST_JUDGES:,}.")
    return names


def print_links(owner: str, links: dict[str, str], remarks: list[str]) -> None:
    """Print the links for a person, and any warnings."""
    lines = [f"Warning: {remark}" for remark in remarks]
    lines += ["The owner's page, which shows the standings and every link:", f"  {owner}"]
    lines += ["Send each judge their link:", *(f"  {name}  {link}" for name, link in links.items())]
    print(*map(printable, lines), "Press Ctrl-C to stop.", sep="\n", flush=True)


def serve(
    items: Any,
    out: PathLike,
    *,
    judges: str | Iterable[object] = (),
    question: str | None = None,
    design: Any = None,
    budget: int | None = None,
    goal: str | None = None,
    top: int | None = None,
    margin: float | None = None,
    confidence: float = 0.95,
    repeats: bool = True,
    host: str = "127.0.0.1",
    port: int = 0,
    url: str | None = None,
    encoding: str | None = None,
    announce: Announce = print_links,
    rng: Seed = 0,
) -> None:
    """Serve a study to judges in their browsers, until it is interrupted.

    Parameters
    ----------
    items : list, path or DataFrame
        Names; a table with the columns `item`, and `text` or `file`; or a folder of texts, images,
        sounds, videos or PDFs.
    out : path
        The study's .sqlite file. If it exists, the study resumes, with the same links.
    judges : list or str, optional
        Their names, as a list or as "A,B". By default, those of the design, or else one judge.
    question : str, optional
        What the judges are asked. By default, the study's last question, or "Which is better?".
    design : path or DataFrame, optional
        The pairs for each judge, as `design` gives them, in place of pairs chosen for the goal.
    budget, goal, top, margin, confidence
        As in `collect`.
    repeats : bool, default True
        False shows no judge a pair twice.
    host : str, default "127.0.0.1"
        The address to listen on. The default can be reached only from this machine.
    port : int, default 0
        With 0, the port that the study had last, or else any that is free.
    url : str, optional
        The address that the links begin with, if the study stands behind a proxy.
    encoding : str, optional
        That of the items' files, if it is not UTF-8.
    announce : function, optional
        It gets the owner's link, each judge's link and any warnings, once the links work. By
        default they are printed.
    rng : int or Generator, default 0
        For the pairs. The secrets never come from it.
    """
    if not all(map(importlib.util.find_spec, ["starlette", "uvicorn"])):
        raise NoisyRankError("Serving a study needs an extra: in a clone, pip install '.[serve]'.")
    from noisyrank.collecting.serving import pages, server

    if check_whole("--port", port) > _LAST_PORT:
        raise NoisyRankError(f"--port is at most {_LAST_PORT}, not {port}.")
    if url is not None and not url.startswith(("http://", "https://")):
        raise NoisyRankError(f"--url must begin with https:// or http://, unlike {url!r}.")
    shown, remarks = exhibits(items, encoding)
    versions, named = _versions(design, shown), _judge_names(judges)
    sought = {"name": goal, "top": top, "margin": margin, "confidence": confidence}
    planned, analysed = (new_study(shown, budget, True, rng, **sought) for _ in range(2))
    with contextlib.ExitStack() as stack:
        digests = {name: exhibit.digest() for name, exhibit in shown.items()}
        file = stack.enter_context(keeping_study(out, digests))
        secret, last_port, last_question = file.settings()
        listener = stack.enter_context(server.listening(host, port, last_port))
        if last_port not in (None, port := listener.getsockname()[1]):
            remarks.append(f"The links have changed: their port is now {port}, not {last_port}.")
        question = question or last_question or _USUAL_QUESTION
        with file.transaction:
            file.remember(port, question)
            for name in named or file.judges() or versions or ["judge"]:
                file.add_judge(name)
        planned.planner.reorder(file.names)
        analysed.planner.reorder(file.names)
        codes = {name: code for code, name in enumerate(file.names)}
        stack.enter_context(warnings.catch_warnings(action="ignore", category=NoisyRankWarning))
        desk = Desk(
            file,
            planned.planner,
            stack.enter_context(ThreadPoolExecutor(1)),
            budget=planned.budget,
            repeats=repeats,
            versions={
                name: [(codes[a], codes[b]) for a, b in pairs] for name, pairs in versions.items()
            },
            rng=parallel.generator(rng).spawn(1)[0],
        )
        analyst = _Analyst(out, analysed, question)
        site = pages.Site(
            desk=desk,
            exhibits=[shown[name] for name in file.names],
            question=question,
            address=url.rstrip("/") if url else server.address_of(host, listener),
            owner_secret=secret,
            findings=analyst.findings,
            download=analyst.download,
        )
        announce(site.owner_link(), site.links(), remarks)
        server.run(site, listener)
