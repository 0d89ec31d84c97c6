"""The findings on which model is best, and on whether it fits."""

from __future__ import annotations

from noisyrank.assess.compare.verdict_text import CLOSE, about
from noisyrank.report.analysis import budget
from noisyrank.report.analysis.analysis import Analysis, Check, Models
from noisyrank.report.analysis.observed import needs_simulation
from noisyrank.report.wording import counted, name, series
from noisyrank.results.fit import RankingFit


def _criteria(models: Models) -> str:
    """Say so if another criterion names another model, as plain `compare` may."""
    if models.held_out and (other := models.preferred_by("bic")):
        return (
            f"BIC, a score that favours simple models, picks {other[0]} instead. Prediction is "
            "the more direct test."
        )
    if not models.held_out and (other := models.preferred_by("aic")) and other[1] >= CLOSE:
        return (
            f"AIC, a score that charges less for complexity, picks {other[0]} instead. To see "
            "which predicts new rankings better, run it with --splits 10."
        )
    return ""


def _contest(models: Models, analysis: Analysis) -> str:
    assert models.comparison is not None
    table = models.comparison.table
    table = table[table["verdict"] != "unreliable"]
    best, rivals = table["model"].iloc[0], table.iloc[1:]
    if rivals.empty:
        return f"Only {best} has a result, so no models were compared."
    text, second = f"Of {len(table)} models of how people rank, {best} ", rivals.iloc[0]
    close = rivals["verdict"] == "tie"
    if models.held_out:
        text += "best predicts rankings that it has not seen"
        if not second["difference_se"] > 1e-9 and not close.any():
            return "The rankings vary too little to tell the models apart."
    else:
        text += "has the best BIC, a score of fit with a charge for complexity"
        close |= rivals["difference"] < CLOSE
    if close.any():
        text += f", but it can't be told apart from {series(list(rivals['model'][close]), 4)}."
    else:
        text += f", ahead of {second['model']}."
    text += f" It assumes {about(best)}." if about(best) else ""
    if models.fits[best].prior_sd is not None:
        text += " Its fit has no finite maximum, so a prior bears on this comparison."
    if analysis.judges < budget.FEW_JUDGES:
        text += f" With {counted(analysis.judges, 'independent judge')}, this is weak evidence."
    return text


def _consensus(best: RankingFit, analysis: Analysis) -> str:
    leaderboard = analysis.leaderboard
    if analysis.scores.settings.formula:
        return "These models see the rankings alone, without the terms of the formula."
    if not leaderboard or leaderboard.parts > 1 or set(best.consensus) != set(leaderboard.items):
        return ""
    pairs = enumerate(zip(best.consensus, leaderboard.items, strict=True), 1)
    moved = [place for place, (one, other) in pairs if one != other]
    if not moved:
        return "Its own order is the leaderboard's."
    first = name(best.consensus[0])
    first = f"also puts {first} first" if moved[0] > 1 else f"puts {first} first"
    return (
        f"Its own order {first}, and differs from the leaderboard's in {len(moved):,} of "
        f"{len(best.consensus):,} places."
    )


def model_finding(analysis: Analysis) -> str:
    """Return which ranking model is best, and by which criterion."""
    if (models := analysis.models) is None:
        return ""
    if models.comparison is None:
        return f"No models were compared. {models.reason}"
    if models.best is None:
        return "No model can be named best, because no log-likelihood is reliable."
    missing = len(models.left_out) + len(models.comparison.skipped)
    left_out = f"{counted(missing, 'other model')} did not run; see Models." if missing else ""
    parts = [_contest(models, analysis), _consensus(models.best, analysis)]
    parts += [_criteria(models), left_out]
    return " ".join(filter(None, parts))


def evidence(check: Check) -> str:
    """Return a simulated p-value in brackets."""
    least = check.p_value < 1.5 / (check.replicates + 1)
    how = "the smallest possible with" if least else "from"
    return f"(p = {check.p_value:.3g}, {how} {check.replicates:,} simulations)"


def _fit(analysis: Analysis) -> str:
    check, best = analysis.check, analysis.best
    if best is None or not check.replicates:
        return f"The fit was not tested. {check.reason}"
    if not check.rejects:
        return (
            f"A test finds no sign that {best.model} misfits {evidence(check)}. That does not "
            "prove the model right."
        )
    text = (
        f"The rankings depart from {best.model} by more than chance {evidence(check)}, so treat it "
        "as an approximation."
    )
    if analysis.leaderboard and analysis.leaderboard.robust:
        text += " The leaderboard's intervals do not assume that any model fits."
    if needs_simulation(best.data):
        text += " The test also fails if a list's length or ties depend on its order."
    return text


def _cycles(analysis: Analysis) -> str:
    check = analysis.check
    if not check.replicates:
        return f"Whether one scale fits was not tested. {check.reason}"
    if check.rejects:
        text = (
            "One score for each item does not tell the whole story: some items do better or worse "
            f"against certain rivals than their scores predict {evidence(check)}. The scores are a "
            "summary, and can mislead about a particular pair."
        )
    else:
        text = (
            "One score for each item seems enough: a test finds no sign of rings in which A beats "
            f"B, B beats C and C beats A {evidence(check)}. That does not prove the model right."
        )
    if check.rejects and analysis.scores.settings.terms.strip() != "item":
        text += " The test ignores the other effects above, which can also fail it."
    return text


def _hits(analysis: Analysis) -> str:
    text = "No formal test of fit is run on choices from sets."
    if (hits := analysis.hits) is None:
        return text
    picked = "picked as best" if analysis.task == "best-worst" else "chosen"
    return (
        f"The item that the model favours was {picked} in {hits.share:.0%} of the sets; blind "
        f"guessing would get {hits.guessing:.0%}. {text}"
    )


def fit_finding(analysis: Analysis) -> str:
    """Return whether the model could have produced the data."""
    if analysis.models:
        return _fit(analysis)
    return _hits(analysis) if analysis.task else _cycles(analysis)
