"""The page's sections on the models, and on how well the best one fits."""

from __future__ import annotations

from functools import partial

import pandas as pd

from noisyrank.assess.compare.verdict_text import CLOSE, about
from noisyrank.data.rankings import Rankings
from noisyrank.display import printable
from noisyrank.rankings.families.gcns import Affinity
from noisyrank.report import plots
from noisyrank.report.analysis import budget
from noisyrank.report.analysis.analysis import Analysis, Models
from noisyrank.report.analysis.observed import needs_simulation
from noisyrank.report.blocks import Listing, Notes, Part, Picture, Words, amounts, numbers, rounded
from noisyrank.report.wording import method_title, name
from noisyrank.results.fit import RankingFit

_MOST_PAIRED_ITEMS = 300


def _rules(models: Models, analysis: Analysis) -> str:
    if models.held_out:
        text = (
            f"Each model was fitted to half of the judges and scored on the other half, on "
            f"{models.splits or 'several'} shared random splits."
        )
    else:
        text = "The models are judged by BIC, which has no error bar and does not count a centre."
        if analysis.judges < budget.FEW_JUDGES:
            text += f" By default, held-out splits need {budget.FEW_JUDGES} independent judges."
    if models.left_out:
        text += (
            " Beside Plackett-Luce, a report takes only models with an exact likelihood, from the "
            "cheapest, up to a fixed amount of work. It estimates that from the numbers of items "
            "and distinct rankings. "
            f"That left out {', '.join(models.left_out)}. Name any in --models to run it."
        )
    if not models.named and analysis.judges < budget.MIXTURE_JUDGES:
        text += f" Mixtures enter from {budget.MIXTURE_JUDGES} judges."
    if len(analysis.data.items) > budget.PROVEN_ITEMS:
        text += f" Above {budget.PROVEN_ITEMS} items, a centre may not be proven best."
    return text


def _model_table(models: Models) -> Listing:
    assert models.comparison is not None
    table = models.comparison.table
    figures = table.select_dtypes(float).mask(table["verdict"] == "unreliable")
    columns: dict[str, list[str]] = {"Model": Words(table["model"])}
    caption = (
        "The log-likelihood says how well a model fits all the data, and higher is better. BIC, "
        "the Bayesian information criterion, adds a charge for each parameter, and lower is better."
    )
    if models.held_out:
        held = figures[["held_out_log_likelihood", "difference", "difference_se"]]
        cells = rounded(held.set_axis(["estimate", "difference", "se"], axis=1))
        columns |= {
            "Verdict": Words(table["verdict"]),
            "Held-out": cells["estimate"],
            "Less the best": cells["difference"],
            "Standard error": cells["se"],
        }
        caption += (
            " Held-out is the log-likelihood of a ranking that the fit never saw. A model ties if "
            "that is within 1.96 standard errors of the best."
        )
    else:
        columns["BIC less the best"] = numbers(figures["difference"], 1)
    columns["Parameters"] = amounts(table["n_parameters"])
    columns["Log-likelihood"] = numbers(figures["log_likelihood"], 1)
    if figures["standard_error"].any():
        columns["Simulation error"] = numbers(figures["standard_error"], 1)
    if figures["bic"].notna().any():
        columns["BIC"] = numbers(figures["bic"], 1)
    frame = table.drop(columns="file")
    return Listing("models", "Models, best first", caption, columns, frame)


def _descriptions(models: Models) -> Listing:
    columns = {"Model": Words(models.fits), "What it assumes": Words(map(about, models.fits))}
    return Listing("", "What the models are", "", columns, pd.DataFrame(columns))


def _affinity(fit: RankingFit | None) -> list[Part]:
    if fit is None:
        return []
    caption = (
        "In the affinity model, a pair above 0 is ranked closer together than its preferences "
        "explain, and a pair below 0 further apart. The mean is 0. A star marks a pair whose own "
        "95% interval leaves out 0; about 1 in 20 would by chance."
    )
    return [
        Picture("affinities", "Affinities", caption, partial(plots.affinity_matrix, fit)),
        Notes("Warnings about the affinities' errors", fit.all_warnings[len(fit.warnings) :]),
    ]


def model_section(analysis: Analysis) -> list[Part]:
    """Return the comparison, and what the affinity model shows."""
    if (models := analysis.models) is None or (comparison := models.comparison) is None:
        return []
    parts: list[Part] = [_rules(models, analysis)]
    if len(models.fits) > 1 and models.best is not None:
        caption = f"A difference in BIC under {CLOSE:g} is close."
        if models.held_out:
            caption = (
                "Further right is better. A bar reaches 1.96 paired standard errors, over judges, "
                "to each side."
            )
        draw = partial(plots.model_comparison, comparison)
        parts.append(Picture("models", "Each model against the best", caption, draw))
    skipped = [f"{skip.model} was skipped. {skip.reason}" for skip in comparison.skipped]
    return [
        *parts,
        _model_table(models),
        _descriptions(models),
        Notes("Warnings about other models", (*skipped, *analysis.model_warnings)),
        *_affinity(models.noteworthy(Affinity)),
    ]


def _worst(file: str, title: str, table: pd.DataFrame, cases: Words, remark: str = "") -> Listing:
    columns = {
        "Case": cases,
        "Observed": amounts(table["observed"]),
        "Expected": numbers(table["expected"], 1),
        "z": numbers(table["z"], 1),
    }
    caption = "z is the difference in standard deviations. The worst of many are large by chance."
    return Listing(file, title, caption + remark, columns, table)


def _misfits(analysis: Analysis) -> list[Part]:
    if (misfit := analysis.check.misfit) is None or not analysis.check.rejects:
        return []
    pairs, places, remark = misfit.pairs, misfit.positions, ""
    before = Words(f"{name(row.item)} before {name(row.before)}" for row in pairs.itertuples())
    held = Words(f"{name(row.item)} at rank {row.position}" for row in places.itertuples())
    if isinstance(analysis.data, Rankings) and needs_simulation(analysis.data):
        remark = (
            " Unlike the shares above, these counts also depend on how often a pair is ordered."
        )
    return [
        _worst("misfit-pairs", "Pairs where the model is most wrong", pairs, before, remark),
        _worst("misfit-ranks", "Ranks where the model is most wrong", places, held),
    ]


def fit_section(analysis: Analysis) -> list[Part]:
    """Return the observed pairs against the fitted ones, and the worst misfits."""
    data, check = analysis.data, analysis.check
    result = analysis.models.best if analysis.models else analysis.scores
    settings = analysis.scores.settings
    if result is None or (analysis.task and not analysis.models):
        return []
    caption = (
        "Each point is a pair of items, seen from the one that the model favours. A perfect fit "
        "would lie on the line; small points rest on few answers, and scatter widely by chance. "
        "The pairs furthest off for their size are named."
    )
    if isinstance(data, Rankings):
        model = printable(result.model) if isinstance(result, RankingFit) else ""
        text = (
            f"The test simulates rankings from {model}, refits it to each set, and compares their "
            "pairs, ranks and neighbours with the data's. A model can match every pair and still "
            "fail on the others."
        )
        if needs_simulation(data):
            caption += (
                " Both axes count only rankings that order the pair: the fitted shares are "
                "simulated with the data's own lengths and ties."
            )
    else:
        model = method_title(settings)
        text = "The test asks whether the pairs' wins, without ties, stray further from one scale "
        text += "than chance allows."
    text += " The number of simulations falls as their estimated work grows."
    parts: list[Part] = [text] if check.replicates else []
    by_item = analysis.models or (analysis.leaderboard and settings.formula in (None, "item"))
    if by_item and len(data.items) <= _MOST_PAIRED_ITEMS:
        held = None if analysis.models else data  # a fit holds its own rankings
        draw = partial(plots.pairwise_preferences, result, data=held)
        parts.append(Picture("fit", f"Observed against {model}", caption, draw))
    return parts + _misfits(analysis)
