"""The diagnosis of the win graph: who never loses, who never wins, and who never meets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from noisyrank.choice.graph.pairs import Pairs
from noisyrank.data.arrays import members
from noisyrank.display import Block, Result
from noisyrank.errors import listing

Sets = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, repr=False)
class Connectivity(Result):
    """How comparisons link the items. A tie links two items in both directions.

    Attributes
    ----------
    components : tuple of tuples of str
        The sets of items linked by comparisons, largest first. Different sets never meet.
    classes : tuple of tuples of str
        The strongly connected sets: in each, a chain of wins leads from any item to any other.
    unbeaten, winless : tuple of tuples of str
        The classes that meet another class and never lose to one, and those that never beat one.
    uncompared : tuple of str
        The items that are in no comparison.
    """

    components: Sets
    classes: Sets
    unbeaten: Sets
    winless: Sets
    uncompared: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def strongly_connected(self) -> bool:
        """Whether the compared items are one class, so that every method has a finite answer."""
        return len(self.classes) == 1

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as lists."""
        sets = ("components", "classes", "unbeaten", "winless")
        return {
            "strongly_connected": self.strongly_connected,
            **{name: [list(names) for names in getattr(self, name)] for name in sets},
            "uncompared": list(self.uncompared),
            "warnings": list(self.warnings),
        }

    def blocks(self) -> list[Block]:
        whole = "A chain of wins leads from every compared item to every other."
        findings = [self._apart(), self._one_sided(), self._absent()]
        return [text for text in [whole if self.strongly_connected else "", *findings] if text]

    def _apart(self) -> str:
        if len(self.components) == 1:
            return ""
        shown = "; ".join(f"({listing(names, 4)})" for names in self.components[:5])
        more = "; and others" if len(self.components) > 5 else ""
        return f"The items fall in {len(self.components):,} sets that never meet: {shown}{more}."

    def _one_sided(self) -> str:
        tops, bottoms = self.unbeaten, self.winless
        if len(self.classes) == 2 and len(self.classes[0]) > len(self.classes[1]) == 1:
            tops, bottoms = (tuple(s for s in sets if len(s) == 1) for sets in (tops, bottoms))
        findings = [*_never(tops, "lose", "lose to"), *_never(bottoms, "win", "beat")]
        return "; ".join(findings) + "." if findings else ""

    def _absent(self) -> str:
        return f"No comparison involves {listing(self.uncompared)}." if self.uncompared else ""


def _never(sets: Sets, alone: str, together: str) -> list[str]:
    singles = [names[0] for names in sets if len(names) == 1]
    several = [names for names in sets if len(names) > 1]
    verb = f"{alone}s" if len(singles) == 1 else alone
    findings = [f"{listing(singles)} never {verb}"] if singles else []
    findings += [f"{listing(names)} never {together} the other items" for names in several[:3]]
    return [*findings, f"nor do {len(several) - 3:,} more sets"] if len(several) > 3 else findings


def diagnose(pairs: Pairs, items: tuple[str, ...]) -> Connectivity:
    """Return the diagnosis of the pairs. `items` also holds those that were never compared."""
    names = np.array(pairs.items, dtype=object)
    classes = [tuple(names[part]) for part in members(pairs.classes)]
    unbeaten = winless = np.ones(len(classes), dtype=bool)
    if not pairs.strong:
        unbeaten, winless = pairs.extreme_classes()
    compared = set(pairs.items)
    return Connectivity(
        components=tuple(tuple(names[part]) for part in members(pairs.component)),
        classes=tuple(sorted(classes, key=lambda part: (-len(part), part))),
        unbeaten=tuple(sorted(classes[c] for c in np.flatnonzero(unbeaten & ~winless))),
        winless=tuple(sorted(classes[c] for c in np.flatnonzero(winless & ~unbeaten))),
        uncompared=tuple(name for name in items if name not in compared),
    )


def graph_warnings(found: Connectivity, consequence: str) -> list[str]:
    """Return a warning for each fault. `consequence` is what one-sided wins do to the method."""
    faults = {
        found._absent(): "Such items get no score.",
        found._apart(): "Each set is scored alone, under its own `component`: scores and ranks "
        "of different sets can't be compared. Only comparisons between the sets can join them.",
        found._one_sided(): consequence,
    }
    return [f"{fault} {meaning}" for fault, meaning in faults.items() if fault]
