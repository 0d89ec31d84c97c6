"""Choosing the pairs that a study should ask next."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from noisyrank.api.clustering import with_clusters
from noisyrank.api.collecting import new_study
from noisyrank.api.pairwise import stated_pairs
from noisyrank.api.reading import as_data
from noisyrank.choice.teams import as_line_ups
from noisyrank.collecting.planner import Evidence
from noisyrank.collecting.results import Suggestions
from noisyrank.data.arrays import Seed
from noisyrank.errors import NoisyRankError, check_whole, emit, flag, listing
from noisyrank.io.files import PathLike
from noisyrank.io.item_list import listed_items

_MOST_PAIRS = 1_000_000


def suggest(
    data: Any = None,
    n: int = 20,
    *,
    items: PathLike | Iterable[Any] | None = None,
    goal: str | None = None,
    top: int | None = None,
    margin: float | None = None,
    confidence: float = 0.95,
    repeats: bool = True,
    cluster: str | None = None,
    rng: Seed = 0,
    **reading: Any,
) -> Suggestions:
    """Choose the next pairs to compare, and say how sure the present answer is.

    New items come first, then pairs that link groups which never met, and then those whose answers
    would tell most about the goal. Each item is on the left about as often as on the right.

    Parameters
    ----------
    data : Comparisons, Rankings, path, DataFrame or None
        The answers so far.
    n : int, default 20
        The number of pairs. With 0, only the chance is found.
    items : list or path, optional
        Items to include beside those of the data. A file has one name on each line.
    goal : {"order", "scores", "best", "top"}, default "order"
        What the study is to find: the whole order, precise scores, the best item, or the `top`.
    top : int, optional
        How many items are sought, in any order. It implies ``goal="top"``.
    margin : float, optional
        The error, in log-odds, that does not matter. An answer is right if no item is truly more
        than this ahead of one that it puts higher; by default 0. For "scores" it is how far any
        score may be from the truth; by default 0.25.
    confidence : float, default 0.95
        The chance at which the study is done. With 1 it never is.
    repeats : bool, default True
        False offers each pair only once, and so does a judge who is seen always to repeat itself.
    cluster : str, optional
        Rows with the same value in this column are not independent, as in `rank`. With "none",
        even identical answers to one pair count in full.
    rng : int or Generator, default 0
    **reading
        The options of `read`.
    """
    if check_whole("n", n) > _MOST_PAIRS:
        raise NoisyRankError(f"A batch has at most {_MOST_PAIRS:,} pairs, not {n:,}.")
    names = [] if items is None else list(listed_items(items, reading.get("encoding")))
    evidence = None
    known: tuple[str, ...] = ()
    warnings: list[str] = []
    if data is not None:
        data = as_line_ups(as_data(data, **reading))
        data = with_clusters(data, cluster)
        evidence = Evidence.of(stated_pairs(data), independent=data.means_none(cluster))
        known = data.warnings
        listed = set(names)
        unlisted = [name for name in data.items if name not in listed]
        if names and unlisted:
            warnings.append(f"The data's other items take part too: {listing(unlisted)}.")
        names += unlisted
    elif items is None:
        raise NoisyRankError("Give the answers so far, or --items to start from, or both.")
    elif idle := [*reading.keys() - {"encoding"}, *(["cluster"] if cluster else [])]:
        raise NoisyRankError(f"{flag(min(idle))} is about the answers so far, and there are none.")
    sought = {"name": goal, "top": top, "margin": margin, "confidence": confidence}
    planner = new_study(names, None, repeats, rng, **sought).planner
    standing = planner.look(evidence)
    batch = [(names[left], names[right]) for left, right in planner.batch(n)]
    if len(batch) < n:
        warnings.append(f"Only {len(batch):,} pairs have not been asked yet, so that is the batch.")
    emit(warnings)
    return Suggestions(pairs=batch, _standing=standing, warnings=(*known, *warnings))
