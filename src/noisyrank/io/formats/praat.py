"""Praat's OTGrammar and PairDistribution files."""

import re

import numpy as np

from noisyrank.data.tableaux import Tableaux
from noisyrank.errors import NoisyRankError, listing, prefixed
from noisyrank.grammar import STRATEGIES, Grammar, PairDistribution
from noisyrank.io.files import PathLike, read_text
from noisyrank.io.formats.praat_text import PraatText, quoted
from noisyrank.io.writing import write_text

_NOISE_COMMENT = re.compile(r"^! evaluation noise (\d+(?:\.\d+)?(?:e[+-]\d+)?)\s*$", re.MULTILINE)


def read_praat(path: PathLike, *, encoding: str | None = None) -> Grammar | PairDistribution:
    """Read an OTGrammar or a PairDistribution that Praat saved as long or short text."""
    return parse_praat(read_text(path, encoding), str(path))


def parse_praat(text: str, name: str) -> Grammar | PairDistribution:
    """Return the object in the text of a Praat file."""
    stream = PraatText(text, name)
    if stream.object_class == "OTGrammar":
        noted = _NOISE_COMMENT.search(text)
        return _grammar(stream).replace(noise=float(noted[1]) if noted else None)
    if stream.object_class == "PairDistribution":
        return _distribution(stream)
    raise stream.error(
        f"this is a Praat {stream.object_class}, not an OTGrammar or a PairDistribution."
    )


def _distribution(stream: PraatText) -> PairDistribution:
    pairs, places = [], []
    for _ in range(stream.count("the number of pairs")):
        form = stream.string("an input")
        start = stream.line
        pairs.append((form, stream.string("an output"), stream.number("a weight")))
        lines = f"line {start}" if start == stream.line else f"lines {start}-{stream.line}"
        places.append(f"{stream.name}, {lines}")
    stream.finish("pairs")
    return PairDistribution(pairs, _places=places)


def _grammar(stream: PraatText) -> Grammar:
    if stream.version > 2:
        raise stream.error(f"OTGrammar files of version {stream.version} are not known.")
    strategy = stream.choice("the decision strategy") if stream.version >= 1 else STRATEGIES[0]
    if strategy not in STRATEGIES:
        raise stream.error(f"unknown strategy {strategy!r}. Choose from {listing(STRATEGIES)}.")
    leak = stream.number("the leak") if stream.version >= 2 else 0.0
    names, weights, plasticities = [], [], []
    for _ in range(stream.count("the number of constraints")):
        names.append(stream.string("a constraint's name"))
        weights.append(stream.number("a ranking"))
        stream.number("a disharmony")
        plasticities.append(stream.number("a plasticity") if stream.version >= 2 else 1.0)

    def constraint() -> str:
        number = stream.count("a constraint's number in a fixed ranking")
        if not 1 <= number <= len(names):
            raise stream.error(f"a fixed ranking names constraint {number} of {len(names)}.")
        return names[number - 1]

    fixed = [
        (constraint(), constraint()) for _ in range(stream.count("the count of fixed rankings"))
    ]
    place = stream.place
    tableaux = _tableaux(stream, names)
    with prefixed(place):
        return Grammar(
            tableaux, weights, strategy=strategy, leak=leak, plasticities=plasticities,
            fixed_rankings=fixed,
        )  # fmt: skip


def _tableaux(stream: PraatText, constraints: list[str]) -> Tableaux:
    inputs, sizes, candidates, marks, places = [], [], [], [], []
    for _ in range(stream.count("the number of tableaux")):
        inputs.append(stream.string("an input"))
        sizes.append(stream.count("the number of candidates"))
        if not sizes[-1]:
            raise stream.error(f"the input {inputs[-1]!r} has no candidates.")
        for _ in range(sizes[-1]):
            candidates.append(stream.string("a candidate"))
            places.append(stream.place)
            if (found := stream.numbers_ahead()) != len(constraints):
                raise stream.error(
                    f"the candidate {candidates[-1]!r} has {found} marks, but there are "
                    f"{len(constraints)} constraints."
                )
            marks.append([stream.number("a mark") for _ in constraints])
    stream.finish("tableaux")
    return Tableaux.build(
        constraints=constraints, inputs=inputs, sizes=sizes, candidates=candidates, marks=marks,
        places=places, source=stream.name,
    )  # fmt: skip


def write_praat(
    content: Grammar | PairDistribution, path: PathLike, *, short: bool = False
) -> None:
    """Write a grammar or a distribution as Praat does: in ASCII if possible, else in UTF-16.

    `short` leaves out a distribution's labels. A grammar has only one form.
    """
    if isinstance(content, Grammar):
        kind, lines = "OTGrammar 2", _grammar_lines(content)
    elif isinstance(content, PairDistribution):
        kind, lines = "PairDistribution", _distribution_lines(content, short)
    else:
        raise NoisyRankError(
            f"A Praat file holds a Grammar or a PairDistribution, not {type(content).__name__}."
        )
    text = "\n".join(['File type = "ooTextFile"', f'Object class = "{kind}"', "", *lines, ""])
    if text.isascii():
        write_text(path, text)
    else:
        write_text(path, "\ufeff" + text, "utf-16-be")


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _distribution_lines(distribution: PairDistribution, short: bool) -> list[str]:
    lines = [str(len(distribution.pairs)) if short else f"pairs: size = {len(distribution.pairs)} "]
    for number, (form, output, weight) in enumerate(distribution.pairs, 1):
        values = {"string1": quoted(form), "string2": quoted(output), "weight": _number(weight)}
        if short:
            lines += values.values()
        else:
            lines += [f"pairs [{number}]:", *(f"    {key} = {v} " for key, v in values.items())]
    return lines


def _grammar_lines(grammar: Grammar) -> list[str]:
    tableaux, names = grammar.tableaux, grammar.tableaux.constraints
    if (odd := ((tableaux.marks % 1 != 0) | (abs(tableaux.marks) > 32767)).any(axis=0)).any():
        raise NoisyRankError(
            "Praat takes only whole numbers of marks up to 32767, unlike those of "
            f"{listing(np.array(names, dtype=object)[odd])}."
        )
    lines = [
        f"<{grammar.strategy}>",
        f"{_number(grammar.leak)} ! leak",
        f"{len(names)} constraints",
    ]
    weights, plasticities = grammar.weights, grammar.plasticities
    for c, name in enumerate(names):
        weight, plasticity = _number(weights[name]), _number(plasticities[name])
        comment = re.sub(r"\\s\{|\}", "", " ".join(name.splitlines()))
        values = f"{quoted(name)} {weight} {weight} {plasticity}"
        lines.append(f"constraint [{c + 1}]: {values} ! {comment}")
    lines += ["", f"{len(grammar.fixed_rankings)} fixed rankings"]
    lines += [f"   {names.index(a) + 1} {names.index(b) + 1}" for a, b in grammar.fixed_rankings]
    lines += ["", f"{len(tableaux)} tableaus"]
    for t, form in enumerate(tableaux.inputs):
        rows = range(tableaux.starts[t], tableaux.starts[t + 1])
        lines.append(f"input [{t + 1}]: {quoted(form)} {len(rows)}")
        for number, row in enumerate(rows, 1):
            marks = " ".join(str(int(mark)) for mark in tableaux.marks[row])
            lines.append(f"   candidate [{number}]: {quoted(tableaux.labels[row])} {marks}")
    if grammar.noise is not None:  # Praat has no field for it, and skips comments
        lines.insert(2, f"! evaluation noise {_number(grammar.noise)}")
    return lines
