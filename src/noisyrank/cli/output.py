"""What every command prints: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from noisyrank.display import Result, as_text, plain, printable


def note(message: str) -> None:
    """Print one line on standard error."""
    print(printable(message), file=sys.stderr)


def warn(messages: Iterable[str]) -> None:
    """Print each distinct warning on standard error."""
    for message in dict.fromkeys(messages):
        note(f"Warning: {message}")


def print_json(content: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    print(json.dumps(plain(content), indent=2, allow_nan=False))


def show(result: Result, as_json: bool) -> None:
    """Print a result for people or as JSON, and its warnings on standard error."""
    if as_json:
        print_json(result.to_dict())
    else:
        print(as_text(result._blocks()), flush=True)
    warn(result.warnings)
