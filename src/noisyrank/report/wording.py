"""Names and numbers within sentences.

A name is fenced by Unicode's isolates, which `printable` keeps out of the name itself. The page
sets it in bold and apart from its neighbours' direction of writing; plain text quotes it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup, escape

from noisyrank.choice.options import Settings
from noisyrank.choice.rules import RULES
from noisyrank.display import printable
from noisyrank.results.score_table import percent

_OPEN, _CLOSE = "\u2068", "\u2069"
_MARKED = re.compile(f"{_OPEN}(.*?){_CLOSE}|`(noisyrank [^`]*)`|(?<![\\w-])(--[a-z][a-z-]+)")


def name(value: object) -> str:
    """Return the name of an item, group or column, for a sentence."""
    return f"{_OPEN}{printable(value)}{_CLOSE}"


def series(parts: Sequence[str], most: int = 6) -> str:
    """Return "a, b and c", cut short after `most`."""
    if len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def names(values: Sequence[object], most: int = 6) -> str:
    """Return the names as a series."""
    return series([name(value) for value in values], most)


def counted(count: float, noun: str) -> str:
    """Return "1 item" or "2 items"."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def chance(share: float) -> str:
    """Return a simulated chance, as the tables round it."""
    return percent(share).strip().replace("<", "below ").replace(">", "above ")


def method_title(settings: Settings) -> str:
    """Return the name of a method of `rank`, for a sentence."""
    return RULES[settings.method].title if settings.by_likelihood else settings.method


def order(table: pd.DataFrame, most: int = 12) -> str:
    """Return the items of a table of scores, best first, with "=" between equal scores."""
    parts = []
    for _, own in table.groupby(table.get("component", lambda _: 1), sort=False):
        shown = own if len(own) <= most else own.head(most // 2)
        links = ["", *(" = " if same else ", " for same in shown["rank"].diff()[1:] == 0)]
        text = "".join(link + name(item) for link, item in zip(links, shown["item"], strict=True))
        parts.append(
            text + (f", and {len(own) - len(shown):,} more" if len(shown) < len(own) else "")
        )
    rest = [f"{len(parts) - 4:,} more sets"] * (len(parts) > 4)
    return "; separately, ".join([*parts[:4], *rest])


def listed(items: Sequence[str]) -> str:
    """Return an order without ties, best first."""
    return order(pd.DataFrame({"item": items, "rank": range(len(items))}))


def as_plain(text: str) -> str:
    """Return a sentence for a terminal or JSON."""
    return text.replace(_OPEN, "'").replace(_CLOSE, "'")


def unfenced(text: str) -> str:
    """Return a table's cell for a file."""
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def as_html(text: str) -> Markup:
    """Return a sentence escaped for the page, with its names and commands set apart."""

    def tagged(found: re.Match[str]) -> str:
        if found[1] is not None:
            return f"<bdi>{found[1]}</bdi>"
        return f"<code>{found[2]}</code>" if found[2] else f'<span class="flag">{found[3]}</span>'

    return Markup(_MARKED.sub(tagged, str(escape(text))))
