"""What has been worked out for one case. The cheap answers come first, and each is kept."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

from bayesnet_odds.engine import within
from bayesnet_odds.errors import Error

T = TypeVar("T")
Kept = dict[Hashable, "Answer[Any]"]


class Answer(NamedTuple, Generic[T]):
    """A result, or the error that stands in its place. With neither, it is still to come."""

    result: T | None = None
    error: Error | None = None

    @property
    def is_pending(self) -> bool:
        return self.result is None and self.error is None


class Answers:
    """The analyses of one request.

    A click gets only what is quick, and the rest is left pending. The page then asks again as a
    `patient` request, which waits for the first pending answer, until none is left.
    """

    def __init__(self, kept: Kept, is_patient: bool) -> None:
        self.kept, self.is_patient, self.is_complete = kept, is_patient, True

    def get(self, key: Hashable, work: Callable[[], T], seconds: float = 0) -> Answer[T]:
        """Return the answer kept under `key`, or try some work for about `seconds`."""
        answer = self.kept.get(key)
        try:
            if self.is_patient and (answer is None or answer.is_pending):
                self.is_patient = False
                answer = Answer(work())
            elif answer is None and seconds:
                answer = Answer(within(seconds, work))
        except Error as error:
            answer = Answer(error=error.with_traceback(None))
        if answer is not None:
            self.kept[key] = answer
        if answer is None or answer.is_pending:
            self.is_complete = False
        return answer or Answer()
