"""The compiled core of the Gradual Learning Algorithm: evaluate an input, then update.

Only the constraints that tell a tableau's candidates apart can decide it. They are listed in
`active`, from `active_starts[tableau]`, and only they are given evaluation noise.
"""

import numpy as np

from noisyrank.data.arrays import Array
from noisyrank.data.tableaux import Tableaux
from noisyrank.numerics.compiled import kernel

OT, HG, LINEAR_OT, EXPONENTIAL_HG, MAXENT, POSITIVE_HG, EXPONENTIAL_MAXENT = range(7)
(
    DEMOTION_ONLY,
    SYMMETRIC_ONE,
    SYMMETRIC_ALL,
    SKIPPABLE,
    WEIGHTED_UNCANCELLED,
    WEIGHTED_ALL,
    EDCD,
    EDCD_VACATION,
    HIGHEST_DOWN,
    HIGHEST_DOWN_2012,
    HIGH_DOWN,
    HIGH_DOWN_2012,
) = range(12)
DONE, TIED, UP_ABOVE_DOWNS, STUCK = range(4)

Span = tuple[int, int]  # a tableau's stretch of `active`; a slice would cost a reference count

MARKS_PER_CALL = 10**8
_MOST_REPAIRS = 10**6


def layout(tableaux: Tableaux) -> tuple[Array, Array, Array, Array]:
    """Return the arrays that describe the tableaux to the kernels."""
    marks, heads = tableaux.marks, tableaux.starts[:-1]
    varies = np.maximum.reduceat(marks, heads) != np.minimum.reduceat(marks, heads)
    active_starts = np.append(0, np.cumsum(varies.sum(axis=1)))
    return marks, tableaux.starts, np.nonzero(varies)[1].astype(np.uint32), active_starts


@kernel
def _strict_chances(
    marks: Array, top: int, size: int, active: Array, span: Span, x: Array, out: Array
) -> float:
    """Set `out` to 1 for the candidates that win by strict domination; return their number."""
    for row in range(size):
        out[row] = 0.0
    alive, ceiling = size, np.inf
    while alive > 1:
        level = -np.inf
        for place in range(*span):
            if level < x[active[place]] < ceiling:
                level = x[active[place]]
        if level == -np.inf:
            break
        fewest = np.inf
        for row in range(size):
            for place in range(*span):
                if x[active[place]] == level:  # tied constraints pool their marks
                    out[row] += marks[top + row, active[place]]
            fewest = min(fewest, out[row])
        alive, ceiling = 0, level
        for row in range(size):
            alive += out[row] == fewest
            out[row] = 0.0 if out[row] == fewest else np.inf
    for row in range(size):
        out[row] = out[row] == 0
    return alive


@kernel
def _weight(strategy: int, x: float) -> float:
    if strategy == LINEAR_OT:
        return max(x, 0.0)
    if strategy == POSITIVE_HG:
        return max(x, 1.0)
    if strategy in (EXPONENTIAL_HG, EXPONENTIAL_MAXENT):
        return np.exp(min(x, 600.0))
    return x


@kernel
def _weighted_chances(
    marks: Array,
    top: int,
    size: int,
    active: Array,
    span: Span,
    x: Array,
    out: Array,
    strategy: int,
) -> float:
    """Fill `out` in proportion to each candidate's chance; return the sum."""
    lowest, total = np.inf, 0.0
    for row in range(size):
        cost = 0.0
        for place in range(*span):
            cost += _weight(strategy, x[active[place]]) * marks[top + row, active[place]]
        out[row], lowest = cost, min(lowest, cost)
    for row in range(size):
        if strategy in (MAXENT, EXPONENTIAL_MAXENT):
            out[row] = np.exp(lowest - out[row])
        else:  # sums that differ only by rounding are tied
            out[row] = out[row] - lowest <= 1e-14 * abs(lowest)
        total += out[row]
    return total


@kernel
def average_chances(
    marks: Array,
    top: int,
    size: int,
    active: Array,
    strategy: int,
    weights: Array,
    noise: float,
    draws: int,
    rng: np.random.Generator,
) -> Array:
    """Return the chances of one tableau's candidates, averaged over draws of the noise."""
    x, out, mean, span = weights.copy(), np.empty(size), np.zeros(size), (0, len(active))
    for _ in range(draws):
        for c in active:
            x[c] = weights[c] + noise * rng.standard_normal()
        if strategy == OT:
            total = _strict_chances(marks, top, size, active, span, x, out)
        else:
            total = _weighted_chances(marks, top, size, active, span, x, out, strategy)
        for row in range(size):
            mean[row] += out[row] / total
    for row in range(size):
        mean[row] /= draws
    return mean


@kernel
def _weighted_all(
    right: Array, wrong: Array, strict: bool, leak: float, own: Array, step: float, r: Array
) -> None:
    falling = rising = 0
    for c in range(len(r)):
        falling += right[c] > 0
        rising += wrong[c] > 0
    for c in range(len(r)):
        size = step * own[c]
        if right[c] > 0:
            size *= 1.0 if strict else right[c]
            r[c] -= size * (1 + leak * r[c]) / falling
        if wrong[c] > 0:
            size *= 1.0 if strict else wrong[c]
            r[c] += size * (1 - leak * r[c]) / rising


@kernel
def _demote_below(
    pivot: float, excess: Array, vacate: bool, own: Array, step: float, r: Array
) -> None:
    movers = 0
    for c in range(len(r)):
        movers += excess[c] < 0 and r[c] >= pivot
    for c in range(len(r)):
        if excess[c] < 0 and r[c] >= pivot:
            r[c] = pivot - step * own[c]
        elif vacate and r[c] < pivot:
            r[c] -= step * own[c] * movers


@kernel
def _update(
    rule: int,
    strict: bool,
    excess: Array,
    x: Array,
    leak: float,
    own: Array,
    step: float,
    drawn: int,
    r: Array,
) -> int:
    """Apply a rule that needs only `excess`, the learner's marks less the correct form's."""
    ups = downs = 0
    top_up = top_down = -1
    for c in range(len(r)):
        if excess[c] > 0:
            ups += 1
            top_up = c if top_up < 0 or x[c] > x[top_up] else top_up
        elif excess[c] < 0:
            downs += 1
            top_down = c if top_down < 0 or x[c] > x[top_down] else top_down
    if ups == 0 and (downs == 0 or rule not in (DEMOTION_ONLY, SYMMETRIC_ONE)):
        return DONE
    if rule in (EDCD, EDCD_VACATION):
        _demote_below(r[top_up], excess, rule == EDCD_VACATION, own, step, r)
        return DONE
    magri = rule >= HIGHEST_DOWN
    single = rule in (DEMOTION_ONLY, HIGHEST_DOWN, HIGHEST_DOWN_2012)
    if single and (downs == 0 or (ups > 0 and x[top_up] > x[top_down])):
        return UP_ABOVE_DOWNS
    high = 0
    if single or magri:
        edge = top_down if single else top_up
        for c in range(len(r)):
            if c != edge and x[c] == x[edge] and (excess[c] < 0 or (single and excess[c] > 0)):
                return TIED
            high += excess[c] < 0 and (c == edge or x[c] > x[edge])
    if rule == DEMOTION_ONLY:
        r[top_down] -= step * own[top_down]
        return DONE
    rise = fall = 1.0
    if rule == WEIGHTED_UNCANCELLED:
        rise, fall = 1 / ups, 1 / max(downs, 1)
    elif magri:
        rise = high / (ups + (rule in (HIGHEST_DOWN_2012, HIGH_DOWN_2012)))
    for c in range(len(r)):
        if excess[c] == 0 or (rule == SYMMETRIC_ONE and c != drawn):
            continue
        size = step * own[c] * (1.0 if strict else abs(excess[c]))
        if excess[c] > 0:
            r[c] += size * rise * (1 - leak * r[c])
        elif not magri:
            r[c] -= size * fall * (1 + leak * r[c])
        elif c == top_down if single else x[c] > x[top_up]:
            r[c] -= size * (1 - leak * r[c])
    return DONE


@kernel
def learn(
    marks: Array,
    starts: Array,
    active: Array,
    active_starts: Array,
    tableau_of: Array,
    data: Array,
    strategy: int,
    rule: int,
    noise: float,
    plasticity: float,
    plasticity_noise: float,
    leak: float,
    own: Array,
    fixed: Array,
    r: Array,
    rng: np.random.Generator,
) -> int:
    """Learn from the correct candidates in `data`, changing the rankings `r` in place."""
    k, strict = len(r), strategy == OT
    x, excess, out = r.copy(), np.zeros(k), np.empty(len(marks))
    for correct in data:
        tableau = tableau_of[correct]
        top, size = starts[tableau], starts[tableau + 1] - starts[tableau]
        span = (active_starts[tableau], active_starts[tableau + 1])
        for place in range(*span):
            x[active[place]] = r[active[place]] + noise * rng.standard_normal()
        if strict:
            left = _strict_chances(marks, top, size, active, span, x, out)
        else:
            left = _weighted_chances(marks, top, size, active, span, x, out, strategy)
        left *= rng.random()
        chosen = top
        for row in range(size - 1):
            left -= out[row]
            chosen += left >= 0
        if chosen == correct:
            continue
        step = plasticity * (1 + plasticity_noise * rng.standard_normal())
        if rule == SYMMETRIC_ALL:
            for place in range(*span):
                c = active[place]
                surplus = marks[chosen, c] - marks[correct, c]
                move = np.sign(surplus) if strict else surplus
                r[c] += step * own[c] * (move - abs(move) * leak * r[c])
        elif rule == WEIGHTED_ALL:
            _weighted_all(marks[correct], marks[chosen], strict, leak, own, step, r)
        else:
            for c in range(k):
                excess[c] = marks[chosen, c] - marks[correct, c]
            drawn = int(rng.random() * k)
            status = _update(rule, strict, excess, x, leak, own, step, drawn, r)
            if status != DONE:
                return status
        if strategy == EXPONENTIAL_HG and rule in (SYMMETRIC_ALL, SKIPPABLE):
            mean = r.sum() / k
            for c in range(k):
                r[c] -= mean
        repairs, broken = 0, len(fixed) > 0
        while broken:
            broken = False
            for pair in range(len(fixed)):
                while r[fixed[pair, 0]] <= r[fixed[pair, 1]]:
                    r[fixed[pair, 1]] -= plasticity * (1 + plasticity_noise * rng.standard_normal())
                    repairs, broken = repairs + 1, True
                    if repairs > _MOST_REPAIRS:
                        return STUCK
    return DONE
