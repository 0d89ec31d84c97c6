"""The extra header rows of Qualtrics and SurveyMonkey exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from noisyrank.data.cells import number
from noisyrank.data.headings import key, words
from noisyrank.io.doubt import as_flag
from noisyrank.io.tables.table import Table

_PART = re.compile(r"(.+)_\d+")
_DISPLAY_ORDER = re.compile(r".+_DO(_\w+)?")
_QUALTRICS_FIELDS = {"responseid", "startdate", "enddate", "recordeddate"}
_TRIALS = {"preview": 1, "test": 2, "spam": 8}
"""The words in Qualtrics' Status, and their bits in its codes: 17 is an offline (16) preview."""
_STATUS_HEADINGS = {"status", "responsetype"}
_QUALTRICS_NOTE = "It is a Qualtrics export."


def _has_import_ids(row: list[str]) -> bool:
    return any(cell.startswith("{") and "ImportId" in cell for cell in row)


def _has_qualtrics_labels(table: Table, row: list[str]) -> bool:
    """Return whether a row spells out the headings, with no row of import ids below."""
    pairs = list(zip(table.header, row, strict=True))
    if any(key(label) == key(code) in _QUALTRICS_FIELDS for code, label in pairs):
        return True
    labels = [label for code, label in pairs if _PART.fullmatch(code)]
    wordings = {label.partition(" - ")[0] for label in labels}
    if len(wordings) == len(labels) or not all(" - " in label for label in labels):
        return False
    below = table.take(slice(1, 1000)).distinct(list(range(len(pairs))))
    return bool(below) and set(labels).isdisjoint(below) and any(map(str.isdigit, below))


def _without_question(labels: list[str]) -> tuple[str, list[str]]:
    """Split labels such as "Rank these - Tea" into their shared wording and the rest."""
    parts = [re.split(" [-–—] ", label) for label in labels]
    shared = 0
    while all(len(part) > shared + 1 and part[shared] == parts[0][shared] for part in parts):
        shared += 1
    return " - ".join(parts[0][:shared]), [" - ".join(part[shared:]).strip() for part in parts]


def _label_qualtrics(table: Table, labels: list[str]) -> None:
    table.notes.append(_QUALTRICS_NOTE)
    parts = defaultdict(list)
    for column, code in enumerate(table.header):
        table.labels[column] = ("", labels[column])
        if (part := _PART.fullmatch(code)) and not _DISPLAY_ORDER.fullmatch(code):
            parts[part[1]].append(column)
        elif code.endswith("_RANK"):  # of a "pick, group and rank" question
            parts[re.sub(r"_\d+_RANK$", "", code)].append(column)
    for question, columns in parts.items():
        wording, names = _without_question([labels[column] for column in columns])
        title = f"{question}: {' '.join(wording.split())}" if wording else question
        for column, name in zip(columns, names, strict=True):
            table.labels[column] = (title, name or table.header[column])


def has_surveymonkey_rows(first: list[str], second: list[str]) -> bool:
    """Return whether the second row labels the columns that the first leaves blank."""
    under_blanks = any(label and not heading for heading, label in zip(first, second, strict=True))
    return bool(first[0]) and not second[0] and under_blanks


def _spanned(headings: list[str], labels: list[str]) -> list[str]:
    """Return each column's question, whose wording may stand above its first column only.

    A later question with the same wording gets a number, as in "Rank these (2)".
    """
    questions: list[str] = []
    asked: Counter[str] = Counter()
    for column, (heading, label) in enumerate(zip(headings, labels, strict=True)):
        earlier = [labels[c] for c in range(column) if questions[c] == questions[-1]]
        restated = heading == headings[column - 1] and label not in earlier
        if label and any(earlier) and (restated or not heading):
            questions.append(questions[-1])
        elif label and heading:
            asked[heading] += 1
            questions.append(f"{heading} ({asked[heading]})" if asked[heading] > 1 else heading)
        else:
            questions.append(heading)
    return questions


def _label_surveymonkey(table: Table, labels: list[str]) -> None:
    questions = _spanned(table.header, labels)
    for column, (question, label) in enumerate(zip(questions, labels, strict=True)):
        if label and questions.count(question) > 1:
            table.header[column] = f"{question} - {label}"
            table.labels[column] = (question, label)
        else:
            table.labels[column] = ("", question)


def without_survey_rows(table: Table) -> Table:
    """Return the responses, with what the further header rows say kept in `labels`."""
    rows = [table.row(row) for row in range(min(2, len(table)))]
    if not rows:
        return table
    if _has_import_ids(rows[0]):
        table.notes.append(_QUALTRICS_NOTE)
        return table.take(slice(1, None))
    if _has_import_ids(rows[-1]) or _has_qualtrics_labels(table, rows[0]):
        _label_qualtrics(table, rows[0])
        table = table.take(slice(1 + _has_import_ids(rows[-1]), None))
    elif has_surveymonkey_rows(table.header, rows[0]):
        _label_surveymonkey(table, rows[0])
        table = table.take(slice(1, None))
        table.notes.append("It has two header rows, as a SurveyMonkey export does.")
    return table


def label_levels(table: Table, levels: list[list[str]]) -> None:
    """Set the headings and labels of a DataFrame that has several header rows."""
    table.header = levels[0]
    if _has_import_ids(levels[-1]) or _has_qualtrics_labels(table, levels[1]):
        _label_qualtrics(table, levels[1])
        return
    labels = [" - ".join(filter(None, parts)) for parts in zip(*levels[1:], strict=True)]
    questions = _spanned(levels[0], labels)
    pairs = list(zip(questions, labels, strict=True))
    table.header = [" - ".join(filter(None, pair)) for pair in pairs]
    sizes, repeats = Counter(questions), Counter(labels)
    for column, (question, label) in enumerate(pairs):
        if question and sizes[question] > 1 and repeats[label] == 1:
            table.labels[column] = (question, label)


def _is_trial(status: str) -> bool:
    if (code := number(status)) >= 0:
        return bool(int(code) & sum(_TRIALS.values()))
    return not _TRIALS.keys().isdisjoint(words(status))


def without_trials(table: Table, selected: Collection[str]) -> Table:
    """Leave out Qualtrics' previews, tests and spam, unless their column is `selected` by."""
    if _QUALTRICS_NOTE not in table.notes:
        return table
    wordings = [c for c, (_, label) in table.labels.items() if key(label) in _STATUS_HEADINGS]
    column = next(iter(table.named(_STATUS_HEADINGS) + wordings), None)
    if column is None or table.header[column] in selected:
        return table
    trials = table.convert(column, _is_trial, bool)
    counts = Counter(table.strings(column)[trials])
    found = ", ".join(f"{count:,} of status {status!r}" for status, count in counts.items())
    remedy = as_flag("where", f"{table.header[column]}={','.join(table.distinct(column))}")
    what = f"that Qualtrics marks as previews, tests or spam ({found}; {remedy} keeps them)"
    if trials.all():
        raise table.error(f"there are only responses {what}.")
    table.warn(trials, f"Left out responses {what}")
    return table.take(~trials)
