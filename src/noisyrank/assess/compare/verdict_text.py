"""What `compare` says of one data set, in words that need no statistics."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from noisyrank.assess.compare.entries import Entry
from noisyrank.display import Block, gathered
from noisyrank.rankings.registry import MODELS
from noisyrank.results.methods import METHODS

CRITERIA = {"bic": "BIC", "held_out_log_likelihood": "held-out log-likelihood"}
CLOSE = 2.0  # a smaller gap in BIC or AIC is no evidence worth mentioning
_LEADERS = 10
_HEADINGS = {
    "n_parameters": "parameters",
    "log_likelihood": "log-likelihood",
    "standard_error": "error",
    "kl": "KL",
    "aic": "AIC",
    "bic": "BIC",
    "held_out_log_likelihood": "held-out",
    "kendall_tau": "tau",
    "difference_se": "se",
}
_COLUMNS = {
    "effective": "how many parameters the data decide, and not a penalty; AIC and BIC count these",
    "log-likelihood": "how well the model fits these data; higher is better",
    "error": "the error of the log-likelihood, where it had to be simulated",
    "KL": "Kullback-Leibler divergence of the model from the observed shares; 0 is a perfect fit",
    "AIC": "Akaike's criterion: misfit plus a light charge per parameter; lower is better",
    "BIC": "the Bayesian criterion: misfit plus a heavier charge per parameter; lower is better",
    "held-out": "the log-likelihood per answer of judges or times new to the fit; higher is better",
    "tau": "Kendall's, of those judges' rankings with the predicted ones; 1 is perfect, 0 chance",
    "difference": "the gap to the best model, in the criterion that the verdict uses",
    "se": "the standard error of that gap",
}


def about(model: str) -> str:
    """Return a few words on a ranking model, a mixture or a method of `rank`; or none."""
    if mixture := re.fullmatch(r".+-x(\d+)", model):
        return f"{mixture[1]} camps of judges, each with its own fit of that model"
    known = MODELS.get(model) or METHODS.get(model)
    return known.about if known else ""


def key(blocks: list[Block], models: Iterable[str]) -> list[Block]:
    """Return what the columns in `blocks` mean, and what the models are."""
    shown = {name for block in blocks if not isinstance(block, str) for name in block}
    columns = [(name, text) for name, text in _COLUMNS.items() if name in shown]
    alike = gathered((model, about(model)) for model in filter(about, models))
    kinds = [(_pattern(names), text) for text, names in alike.items()]
    tables = {("column", "what it means"): columns, ("model", "what it is"): kinds}
    return [pd.DataFrame(rows, columns=headings) for headings, rows in tables.items() if rows]


def _pattern(names: list[str]) -> str:
    """Return a name, or for several the part that they share, as in ``cns-*``."""
    (first, *_, last), alone = names[0].split("-") * 2, len(names) == 1
    shared = all(name.startswith(f"{first}-") for name in names)
    return names[0] if alone else f"{first}-*" if shared else f"*-{last}"


def _verdict(entries: list[Entry], table: pd.DataFrame, criterion: str) -> str:
    if not entries[0].reliable:
        return "No model can be named best, because no log-likelihood is reliable."
    names = pd.Series([entry.label for entry in entries], table.index)
    tied, close = (", ".join(names[table["verdict"] == word]) for word in ("tie", "close"))
    text = f"The best model by {CRITERIA[criterion]} is {names.iloc[0]}"
    text += f", though it can't be told apart from {tied}." if tied else "."
    if close:
        text += f" A gap in BIC under {CLOSE:g} is close, so the data do not rule out {close}."
    aic = table["aic"].where(table["verdict"] != "unreliable")
    if criterion == "bic" and (gap := aic.iloc[0] - aic.min()) >= CLOSE:
        text += (
            f" AIC disagrees: it charges less for each parameter, and prefers "
            f"{names[aic.idxmin()]} by {gap:.1f}. To see which predicts new answers better, pass "
            "--splits 10."
        )
    return text


def _race(entries: list[Entry]) -> list[Block]:
    """Say so if some models had more splits than others."""
    counts = {entry.label: entry.score.count for entry in entries if entry.score}
    if len(set(counts.values())) < 2:
        return []
    most = max(counts.values())
    finalists = ", ".join(label for label, count in counts.items() if count == most)
    return [
        f"The best models on a first split of the judges ({finalists}) were scored on {most} "
        "splits. The others are placed by their gap to those on that one split. To score every "
        "model alike, pass --splits 10."
    ]


def file_blocks(entries: list[Entry], table: pd.DataFrame, criterion: str) -> list[Block]:
    """Return one data set's table and verdict. `table` has the entries' rows, best first."""
    table, best = table.drop(columns="file"), entries[0].fit
    table.loc[table["verdict"] == "unreliable", "log_likelihood":"difference_se"] = math.nan
    if criterion == "bic":
        close = (table["verdict"] == "worse") & (table["difference"] < CLOSE)
        table.loc[close, "verdict"] = "close"
    verdict = _verdict(entries, table, criterion)
    effective = pd.Series([entry.fit.effective_parameters for entry in entries], table.index, float)
    table.insert(list(table).index("n_parameters") + 1, "effective", effective)
    unused = [name for name in ("standard_error", "difference_se") if not table[name].any()]
    kind, lead, order = "rankings", f"Consensus under {entries[0].label}", best.consensus
    if not hasattr(best, "distribution"):
        kind, lead, order = "observations", "It puts first", order[:_LEADERS]
    return [
        f"{entries[0].file}: {best.n:,} {kind} of {len(best.items):,} items.",
        table.drop(columns=unused).dropna(axis=1, how="all").rename(columns=_HEADINGS),
        f"{verdict} {lead}: {' > '.join(order)}" if order else verdict,
        *_race(entries),
    ]
