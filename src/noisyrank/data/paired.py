"""Paired columns, such as length_a and length_b, which hold a value for each side of a duel."""

from collections.abc import Iterator, Sequence

from noisyrank.data.headings import words

_SIDES = [("a", "b"), ("left", "right"), ("home", "away"), ("1", "2"), ("first", "second")]
_SIDES += [("x", "y"), ("l", "r"), ("h", "a"), ("0", "1")]
_OUTCOMES = [("winner", "loser"), ("w", "l"), ("chosen", "rejected")]


def marked(headings: Sequence[str], mark: str) -> Iterator[tuple[str, str]]:
    """Yield the stem and the whole of each heading that begins or ends with the mark."""
    own = words(mark)
    for heading in headings if own else ():
        found = words(heading)
        for end, stem in (
            (found[: len(own)], found[len(own) :]),
            (found[-len(own) :], found[: -len(own)]),
        ):
            if end == own and stem:
                yield "_".join(stem), heading


def _side_marks(sides: tuple[str, str] | None, sided: bool) -> list[tuple[str, ...]]:
    """Return the pairs of words that may mark the first and the second side, likeliest first."""
    marks = _SIDES if sided else _OUTCOMES
    if sides is None:
        return list(marks)
    first, second = map(words, sides)
    own = tuple(
        " ".join(w for w in one if w not in other)
        for one, other in [(first, second), (second, first)]
    )
    if own[::-1] in marks:  # the sides were named the other way round
        marks = [(b, a) for a, b in marks]
    return [own, *marks] if all(own) else list(marks)


def paired_headings(
    headings: Sequence[str], sides: tuple[str, str] | None, sided: bool
) -> dict[str, tuple[str, str]]:
    """Return each stem's headings for the first side and the second.

    `sides` are the headings of the items' own columns. Unless `sided`, the first is the winner.
    """
    stems: dict[str, tuple[str, str]] = {}
    for marks in reversed(_side_marks(sides, sided)):
        first, second = (dict(marked(headings, mark)) for mark in marks)
        stems |= {stem: (first[stem], second[stem]) for stem in first if stem in second}
    return stems


def turned_round(
    headings: Sequence[str], sides: tuple[str, str] | None, sided: bool
) -> dict[str, str]:
    """Return the headings to swap so that each stays with its item once `sides` are forgotten."""
    plain = paired_headings(headings, None, sided)
    pairs = paired_headings(headings, sides, sided).items()
    turned = [pair for stem, pair in pairs if plain.get(stem) == pair[::-1]]
    return dict(turned) | {second: first for first, second in turned}
