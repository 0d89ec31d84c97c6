"""A result of `rank` as plain values, and back. These keys are part of the saved format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from noisyrank.choice.formula.attributes import Attribute
from noisyrank.choice.formula.parsing import parse
from noisyrank.choice.options import Settings
from noisyrank.choice.people import People
from noisyrank.choice.settings import METHODS
from noisyrank.choice.terms.term import Coding
from noisyrank.data.arrays import Array
from noisyrank.display import plain
from noisyrank.errors import choose
from noisyrank.inference.covariance import Covariance, DenseCovariance
from noisyrank.inference.estimates import Estimates
from noisyrank.inference.fit import Fitted
from noisyrank.inference.layout import Block, Layout
from noisyrank.inference.mcmc import Sampled
from noisyrank.inference.selected import SelectedCovariance
from noisyrank.results.group_scores import GroupScores
from noisyrank.results.history import History
from noisyrank.results.scores import Population, Scores

FAMILY = "scores"
_FIGURES = ("group", "n", "clusters", "counted")
_FITTED = ("log_likelihood", "converged", "effective_parameters", "spreads")
_COVARIANCE = ("unknown", "thin", "freedom", "design_effect")
_PATHS = ("time", "strength", "added", "se", "played")
_BLOCK = ("name", "items", "others", "scores", "penalised", "term", "sets")


def _listed(values: Any) -> Any:
    """Return numbers as lists. What is not finite becomes text, which strict JSON can hold."""
    if values is None:
        return None
    values = np.asarray(values, dtype=float)
    odd = ~np.isfinite(values)
    cells = values.astype(object)
    cells[odd] = values[odd].astype(str)
    return cells.tolist()


def _array(values: Any, *shape: int) -> Any:
    return None if values is None else np.array(values, dtype=float).reshape(shape)


def _estimates_state(estimates: Estimates) -> dict[str, Any]:
    blocks = estimates.layout.blocks
    state: dict[str, Any] = {
        "blocks": [plain({name: getattr(block, name) for name in _BLOCK}) for block in blocks]
    }
    state["values"] = _listed(estimates.values)
    if isinstance(errors := estimates.covariance, DenseCovariance):
        names: tuple[str, ...] = ("matrices", "blind", *_COVARIANCE)
        state["covariance"] = {name: _listed(getattr(errors, name)) for name in names}
    elif isinstance(errors, SelectedCovariance):
        names = ("factor", "parts", *_COVARIANCE)
        ways = (matrix.tocoo() for matrix in errors.matrices)
        cells = [[way.row.tolist(), way.col.tolist(), _listed(way.data)] for way in ways]
        found = {name: _listed(getattr(errors, name)) for name in names}
        state["covariance"] = found | {"cells": cells}
    return state


def _survey_state(part: GroupScores) -> dict[str, Any]:
    state: dict[str, Any] = {"components": list(map(_group_state, part.components))}
    state["attributes"] = [
        vars(attribute) | {"worths": _listed(attribute.worths), "slope": _listed(attribute.slope)}
        for attribute in part.attributes
    ]
    if part.profile is not None:
        state["profile"] = plain(part.profile.to_dict("list"))
    if people := part.people:
        arrays = {name: _listed(getattr(people, name)) for name in ("values", "covariances")}
        state["people"] = vars(people) | arrays | {"joint": _estimates_state(people.joint)}
    return state


def _group_state(part: GroupScores) -> dict[str, Any]:
    estimates, fitted, sampled = part.estimates, part.fitted, part.fitted.sampled
    state = {name: getattr(part, name) for name in (*_FIGURES, "cluster_by")}
    state |= plain({name: getattr(fitted, name) for name in _FITTED})
    state |= _estimates_state(estimates) | _survey_state(part)
    state["replicates"] = _listed(fitted.replicates)
    state |= {"errors_from_replicates": estimates.draws is not None, "of_sets": part._of_sets}
    state |= {"counts": plain(part.tallies.to_dict("split")), "added": _listed(part._added)}
    state["warnings"] = fitted.warnings
    if estimates.covariance is not None and "covariance" not in state:
        state["warnings"] += (
            "The saved result has no errors, since it has over 2,000 scores and coefficients.",
        )
    if paths := part.paths:
        state["paths"] = {name: _listed(getattr(paths, name)) for name in (*_PATHS, "origin")}
        state["paths"]["item"] = paths.item.tolist()
    if sampled:
        state["posterior"] = {
            name: _listed(getattr(sampled, name)) for name in ("draws", "r_hat", "effective_size")
        }
        state["posterior"]["warnings"] = sampled.warnings
    return state


def _covariance(state: dict[str, Any], size: int) -> Covariance:
    common = {name: _array(state[name], size) > 0 for name in ("unknown", "thin")}
    common |= {name: float(state[name]) for name in ("freedom", "design_effect")}
    if "cells" not in state:
        matrices = tuple(_array(state["matrices"], -1, size, size))
        return DenseCovariance(matrices=matrices, blind=_array(state["blind"], size, -1), **common)
    ways = ((_array(values, -1), (rows, columns)) for rows, columns, values in state["cells"])
    return SelectedCovariance(
        matrices=tuple(sparse.csr_array(way, (size, size)) for way in ways),
        factor=_array(state["factor"], size, len(state["factor"][0])),
        parts=_array(state["parts"], size).astype(np.int64),
        **common,
    )


def _paths(state: dict[str, Any]) -> History:
    items = np.array(list(map(str, state["item"])), dtype=object)
    arrays = {name: _array(state[name], len(items)) for name in _PATHS}
    return History(
        items, **arrays | {"played": arrays["played"] > 0}, origin=float(state["origin"])
    )


def _block(state: dict[str, Any]) -> Block:
    items = tuple(map(str, state["items"]))
    sets = None if state["sets"] is None else _array(state["sets"], len(items)).astype(np.int64)
    if sets is not None and not 0 <= sets.min() <= sets.max() < len(items):
        raise ValueError("its sets of linked items are out of range.")
    kinds = {name: bool(state[name]) for name in ("scores", "penalised")}
    others = tuple(map(str, state["others"]))
    return Block(str(state["name"]), items, others, sets, term=state["term"], **kinds)


def _estimates(state: dict[str, Any], level: float) -> Estimates:
    layout = Layout(map(_block, state["blocks"]))
    errors = _covariance(state["covariance"], layout.size) if "covariance" in state else None
    return Estimates(layout, _array(state["values"], layout.size), errors, level=level)


def _attribute(state: dict[str, Any]) -> Attribute:
    levels = list(map(str, state["levels"]))
    worths, slope = _array(state["worths"], len(levels), -1), _array(state["slope"], -1)
    return Attribute(str(state["name"]), levels, worths, slope, bool(state["weighed"]))


def _people(state: dict[str, Any], classes: int, level: float) -> People:
    joint, names = _estimates(state["joint"], level), tuple(map(str, state["names"]))
    width = classes or int(joint.layout.penalised.sum())
    covariances = _array(state["covariances"], len(names), width, width)
    return People(
        state["column"], names, joint, _array(state["values"], len(names), width), covariances
    )


def _group(state: dict[str, Any], settings: Settings, coding: Coding) -> GroupScores:
    estimates, sampled = _estimates(state, settings.level), None
    replicates: Array | None = _array(state["replicates"], -1, estimates.layout.size)
    classes = tuple(_group(part, settings, coding) for part in state.get("components", ()))
    draws = replicates if state["errors_from_replicates"] else None
    if posterior := state.get("posterior"):
        chains = _array(posterior["draws"], len(posterior["draws"]), -1)
        figures = float(posterior["r_hat"]), float(posterior["effective_size"])
        sampled = Sampled(chains, *figures, tuple(posterior["warnings"]))
    fitted = Fitted(
        replace(estimates, draws=draws, reference=settings.reference),
        **{name: state[name] for name in _FITTED},
        replicates=replicates,
        sampled=sampled,
        warnings=tuple(map(str, state["warnings"])),
    )
    return GroupScores(
        **{name: state[name] for name in _FIGURES},
        fitted=fitted,
        settings=settings,
        coding=coding,
        cluster_by=tuple(map(str, state["cluster_by"])),
        attributes=tuple(map(_attribute, state.get("attributes", ()))),
        people=_people(state["people"], len(classes), settings.level)
        if "people" in state
        else None,
        components=classes,
        profile=pd.DataFrame(state["profile"]) if "profile" in state else None,
        paths=_paths(state["paths"]) if "paths" in state else None,
        tallies=pd.DataFrame(**state["counts"]),
        _added=_array(state["added"], -1),
        _of_sets=bool(state["of_sets"]),
    )


def scores_state(result: Scores) -> dict[str, Any]:
    """Return what a saved result holds."""
    settings, population, known = result.settings, result.population, result.item_table
    groups = result.groups
    if population and result.posterior:  # the groups' draws would fill hundreds of megabytes
        groups = tuple(
            replace(part, fitted=replace(part.fitted, replicates=None)) for part in groups
        )
    state = {
        "model": result.method,
        "family": FAMILY,
        "settings": asdict(settings),
        "coding": asdict(result.coding),
        "item_table": None if known is None else plain(known.to_dict("split")),
        **{name: getattr(result, name) for name in ("by", "tied", "remarks", "notes", "reading")},
        "groups": list(map(_group_state, groups)),
    }
    if population:
        tastes = {"sd": population.sd, "tastes": _listed(population.tastes)}
        state["population"] = _group_state(population.everyone) | tastes
    return state


def from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """Return a result that was saved in version 1 of the format, as it would be saved now."""
    state["settings"].pop("held")
    for group in filter(None, [*state["groups"], state.get("population")]):
        group |= {"counted": group["aic"] is not None, "converged": True, "added": None}
        group |= {"effective_parameters": None, "spreads": [], "cluster_by": []}
        group.get("covariance", {})["design_effect"] = 1.0
        for block in group["blocks"]:
            block |= {"others": [], "penalised": False}
    return state | {"remarks": state["warnings"], "notes": [], "reading": None}


def restore_scores(state: dict[str, Any], predictor: Callable[..., Any]) -> Scores:
    """Return the result that was saved. Its formula is parsed, and never run."""
    settings = Settings(**state["settings"] | {"contrast": tuple(state["settings"]["contrast"])})
    coding, known, population = Coding(**state["coding"]), state["item_table"], None
    choose("method", settings.method, METHODS)
    parse(coding.formula)
    parse(settings.terms)
    if everyone := state.get("population"):
        tastes = _array(everyone["tastes"], len(everyone["tastes"]), -1)
        population = Population(float(everyone["sd"]), _group(everyone, settings, coding), tastes)
    if not state["groups"]:
        raise ValueError("it has no scores.")
    return Scores(
        by=state["by"],
        fits={group["group"]: _group(group, settings, coding) for group in state["groups"]},
        remarks=tuple(map(str, state["remarks"])),
        notes=tuple(map(str, state["notes"])),
        population=population,
        settings=settings,
        coding=coding,
        item_table=known and pd.DataFrame(**known),
        reading=state["reading"],
        tied=bool(state["tied"]),
        predictor=predictor,
    )
