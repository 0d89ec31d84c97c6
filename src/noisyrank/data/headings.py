"""The words of a heading, and whether they say who answered."""

import re

_BEFORE = "(sys|human|llm|ai|model|mturk|amt|prolific|crowd|anon|anonymous|hashed|unique|id)?"
_AFTER = "(model|llm)?(id|ids|no|nr|num|number|name|code|initials|uid|pid|hash|key|idx|index)?"
_PEOPLE = (  # the most telling headings first
    "judge rater annotator respondent participant voter worker observer assessor panell?ist "
    "evaluator reviewer grader labell?er listener taster juror informant turker "
    "(judged|rated|annotated|evaluated|labell?ed)by",
    "subject subj user person individual indiv resp ppt pid uid customer consumer shopper "
    "patient student expert critic coder farmer viewer tester decisionmaker",
    "household hh",
)
VOTES = re.compile(
    "(n|no|num|number|total)?(of)?(votes|voters|ballots|respondents|responses|people)"
    "|(vote|voter|ballot)s?(count|total)|multiplicity|occurrences|tally"
)
"""The `key` of a heading that counts people, and names none."""


def words(text: str) -> list[str]:
    """Return the words and numbers of a heading in lower case: modelA_2 is model, a and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


def vocabulary(text: str) -> frozenset[str]:
    """Return the set of keywords that a text lists with spaces between."""
    return frozenset(text.split())


def key(text: str) -> str:
    """Return a heading or a keyword without its letter case, spaces and punctuation."""
    return "".join(words(text))


def person_rank(heading: str, also: tuple[str, ...] = ()) -> int | None:
    """Return how surely a heading says who answered, from 0 for the surest; None if it does not.

    `also` are further words that mean a person in one kind of table.
    """
    if VOTES.fullmatch(name := key(heading)):
        return None
    forms = (f"{_BEFORE}({people.replace(' ', '|')})s?{_AFTER}" for people in _PEOPLE + also)
    return next((rank for rank, form in enumerate(forms) if re.fullmatch(form, name)), None)
