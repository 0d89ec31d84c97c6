"""A study with one judge: the next question, and the answers so far."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from noisyrank.collecting.planner import Evidence, Pair, Planner, StudyState
from noisyrank.data.comparisons import Comparisons
from noisyrank.errors import NoisyRankError
from noisyrank.io.answer_log import AnswerLog, answer_log
from noisyrank.io.answers import SKIP, Answer, as_comparisons
from noisyrank.io.files import PathLike
from noisyrank.io.study_file import COLLECT, SUFFIX, StudyFile, keeping_study

SUFFIXES = (".csv", ".tsv", SUFFIX)


class Study:
    """A study in progress. Each `question` stays open until it is recorded or given up."""

    def __init__(self, planner: Planner, budget: float) -> None:
        self.planner, self.budget = planner, budget
        self.answers: list[Answer] = []
        self.skipped: list[Pair] = []  # these are not asked again
        self.warnings: list[str] = []
        self._open: list[Pair] = []
        self._waiting: deque[Pair] = deque()
        self._file: AnswerLog | StudyFile | None = None
        self._has_looked = False

    @contextlib.contextmanager
    def kept_in(self, path: PathLike) -> Iterator[None]:
        """Resume from the answers in a file, and add to it those of this block."""
        if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
            raise NoisyRankError(
                f"{path}: the extension chooses the format. Use {', '.join(SUFFIXES)}."
            )
        if suffix == SUFFIX:
            with keeping_study(path, dict.fromkeys(self.planner.names)) as file:
                self.planner.reorder(file.names)
                self._file, self.answers = file, file.answers()
                asked = file.questions(COLLECT)
                self.skipped = [q.pair for q in asked if q.outcome == SKIP]
                yield
        else:
            with answer_log(path, self.planner.names) as log:
                self._file, self.warnings = log, log.warnings
                self.answers = [Answer(a.left, a.right, a.outcome, COLLECT) for a in log.earlier]
                yield

    def comparisons(self) -> Comparisons:
        """Return the answers, of which there must be some."""
        return as_comparisons(self.planner.names, self.answers)

    def look(self) -> StudyState:
        """Return how far the study has come."""
        return self.planner.look(Evidence.of(self.comparisons()) if self.answers else None)

    def _is_settled(self) -> bool:
        """A draft of the fit is enough to choose pairs by, but only `rank`'s own ends a study."""
        if self._has_looked and self.answers:
            draft = Evidence.of(self.comparisons(), self.planner.belief)
            if not self.planner.look(draft).done:
                return False
        self._has_looked = True
        return self.look().done

    def plan_ahead(self, count: int) -> None:
        """Have so many questions ready, unless the goal is settled or the budget forbids it."""
        pending = [*self._open, *self._waiting]
        room = self.budget - len(self.answers) - len(pending)
        if len(self._waiting) < count and room > 0 and not self._is_settled():
            size = int(min(max(self.planner.batch_size, count), room))
            self._waiting.extend(self.planner.batch(size, pending, self.skipped))

    def question(self) -> Pair | None:
        """Return the left and right item to ask about; None if only the open ones are needed."""
        self.plan_ahead(1)
        if not self._waiting:
            return None
        self._open.append(self._waiting.popleft())
        return self._open[-1]

    def record(self, pair: Pair, outcome: str | float) -> None:
        """Keep the answer to an open question."""
        answer = Answer(*pair, outcome, COLLECT)
        if self._file:
            self._file.append(answer)
        if outcome != SKIP:
            self.answers.append(answer)
        self.give_up(pair, for_good=outcome == SKIP)

    def give_up(self, pair: Pair, *, for_good: bool = False) -> None:
        """Close a question. Unless that is `for_good`, its pair may be chosen again."""
        self._open.remove(pair)
        if for_good:
            self.skipped.append(pair)
            self._waiting = deque(other for other in self._waiting if set(other) != set(pair))

    def put_back(self, pair: Pair) -> None:
        """Make an open question the next one again."""
        self._open.remove(pair)
        self._waiting.appendleft(pair)

    @property
    def can_undo(self) -> bool:
        """Whether the last answer is this judge's."""
        return bool(self.answers) and self.answers[-1].judge == COLLECT

    def undo(self) -> None:
        """Take back the last answer, and make its pair the next question."""
        if self._file:
            self._file.pop()
        last = self.answers.pop()
        self._waiting.appendleft((last.left, last.right))
