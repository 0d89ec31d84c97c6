"""A tree of judges, drawn from its root on the left to a row for each leaf."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from noisyrank.report.canvas import COLOURS, GREY, canvas, is_narrow, label, literal, taken
from noisyrank.results.tree import Node, Tree

_STEP, _LEAF, _ROW = 1.45, 2.1, 1.15  # inches
_SHOWN_ITEMS = 4


def _leaf_text(result: Tree, node: Node, width: int) -> str:
    order = result.groups[node.label].consensus if node.label in result.groups else []
    lines = [f"{place}. {label(name, width, 1)}" for place, name in enumerate(order, 1)]
    return "\n".join([f"{node.n:,} rankings", *lines[:_SHOWN_ITEMS]])


def tree(result: Tree, ax: Axes | None = None) -> Axes:
    """Plot the splits of ``fit`` with ``split_by=``, and the first items of each leaf's order."""
    leaves = taken("tree", "the result of fit with split_by=", result, Tree).root.leaves()
    depth = max(len(leaf.rules) for leaf in leaves)
    width = _STEP * depth + _LEAF
    scale = min(1.0, 4.0 / width) if is_narrow(ax) else 1.0
    axes = canvas(ax, width + 0.3, scale * _ROW * len(leaves) + 0.2)
    style: dict[str, Any] = {"fontsize": 8.5 * scale, "ha": "left"}

    def draw(node: Node) -> float:
        """Draw a node with all that grows from it, and return its height."""
        x = _STEP * len(node.rules)
        if not node.children:
            box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": COLOURS[0]}
            text = _leaf_text(result, node, 24)
            axes.text(_STEP * depth + 0.1, leaves.index(node), text, va="center", bbox=box, **style)
            axes.plot([x, _STEP * depth + 0.1], [leaves.index(node)] * 2, color=GREY, linewidth=1)
            return leaves.index(node)
        heights = [draw(child) for child in node.children]
        axes.plot([x + _STEP, x, x, x + _STEP], sorted(heights * 2), color=GREY, linewidth=1)
        for child, height in zip(node.children, heights, strict=True):
            text = label(child.rules[-1], 19, 3)
            axes.text(x + 0.07, height - 0.02, text, va="bottom", **style)
        middle = sum(heights) / 2
        axes.plot(x, middle, "o", color=COLOURS[0], markersize=5)
        axes.text(x + 0.09, middle, f"p = {node.p_value:.3f}", va="center", color=GREY, **style)
        return middle

    draw(result.root)
    axes.set(xlim=(-0.1, width), ylim=(len(leaves) - 0.5, -0.5))
    axes.set_axis_off()
    return literal(axes)
