"""How the work of `grammar orders` and `grammar typology` grows, and what `grammar fit` learns."""

import contextlib

import numpy as np
import pandas as pd
from harness import Row, best_of, duration, speed_row

import noisyrank as nr
from noisyrank.examples import stress


def ranked_tableaux(n_constraints: int, n_tableaux: int, rate: float) -> nr.Tableaux:
    """Return tableaux of six candidates with Poisson marks, and one ranking's winners."""
    rng = np.random.default_rng(0)
    marks = rng.poisson(rate, (n_tableaux, 6, n_constraints))
    winners = np.lexsort(marks.transpose(2, 0, 1)[rng.permutation(n_constraints)])[:, 0]
    rows = np.arange(6 * n_tableaux)
    table = pd.DataFrame(marks.reshape(-1, n_constraints)).add_prefix("C")
    names = {"input": rows // 6, "candidate": rows % 6, "frequency": np.eye(6)[winners].ravel()}
    return nr.Tableaux.from_frame(pd.concat([pd.DataFrame(names), table], axis=1))


def _typology_cost(rate: float) -> tuple[float, int]:
    tableaux = ranked_tableaux(15, 20, rate)
    seconds, found = best_of(lambda: nr.grammar.typology(tableaux), 2)
    return seconds, len(found)


def typology_growth() -> Row:
    """The same 15! rankings give few languages or many, as the marks are denser or sparser."""
    (quick, few), (slow, many) = _typology_cost(1), _typology_cost(0.7)
    return Row(
        f"`grammar typology`, 15 constraints and 20 tableaux of 6, with {many:,} languages",
        f"the same size with {few:,} languages",
        "at most twice the time per language",
        f"{slow / many / (quick / few):.1f} times the time per language "
        f"({duration(slow)} against {duration(quick)})",
        slow / many <= 2 * quick / few,
    )


def typology_refusal() -> Row:
    """Sparse marks on many constraints give far more languages than the limit."""
    tableaux = ranked_tableaux(40, 20, 0.2)

    def attempt() -> object:
        with contextlib.suppress(nr.NoisyRankError):
            return nr.grammar.typology(tableaux)
        return None

    seconds, found = best_of(attempt, 1, warm_up=False)
    work = "Refusing the typology of 40 constraints and 20 tableaux of 6"
    return Row(work, "", "under 10 s", duration(seconds), found is None and seconds < 10)


def orders_against_fit() -> Row:
    """Every output of `orders`, against the fit of the same tableaux."""
    tableaux = ranked_tableaux(100, 5000, 0.1)
    ours = best_of(lambda: nr.grammar.orders(tableaux), 2)[0]
    theirs = best_of(lambda: nr.grammar.fit(tableaux), 1, warm_up=False)[0]
    work = "`grammar orders`, 100 constraints and 5,000 tableaux of 6"
    return speed_row(work, "`grammar fit`", 1, theirs, ours)


def hidden_feet() -> Row:
    """A language is learned if the default fit gives each attested form more than 0.9."""

    def is_learned(seed: int) -> bool:
        forms = nr.grammar.fit(stress.simulate(seed)).predictions
        return bool(forms["predicted"][forms["frequency"] > 0].min() > 0.9)

    seconds, learned = best_of(lambda: sum(map(is_learned, range(100))), 1, warm_up=False)
    work = "`grammar fit` on 100 random ranked stress languages with hidden feet"
    return Row(work, "", "97 learned", f"{learned} learned, in {duration(seconds)}", learned >= 97)


CASES = [typology_growth, typology_refusal, orders_against_fit, hidden_feet]
