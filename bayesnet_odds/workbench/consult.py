"""The plain mode: one question at a time. Each tab holds its own replies, and saves nothing."""

import copy
import functools

from bayesnet_odds.analyses.consultation import Answer, Consultation
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser
from bayesnet_odds.workbench.view import PageRequest

MOST_REPLIES = 200

Replies = tuple[tuple[str, str], ...]
"""Each node that was asked about, with its answer; or with "", if it was skipped."""


class Consultations:
    """The consultations on one case. Recent ones are kept, so that a reply costs only itself."""

    def __init__(self, case: Case, memory: float | None) -> None:
        self.case, self.memory = case, memory
        self.after = functools.lru_cache(2 * MOST_REPLIES)(self._after)

    def _after(self, replies: Replies) -> tuple[Consultation, Answer | None]:
        if not replies:
            return Consultation(self.case, memory=self.memory), None
        consultation = copy.copy(self.after(replies[:-1])[0])
        consultation.history = []  # to go back is to send one reply less
        node, text = replies[-1]
        name = CaseParser(self.case.network).node(node)
        if text:
            return consultation, consultation.reply(name, text)
        consultation.skip(name)
        return consultation, None

    def take(self, action: str, sent: PageRequest) -> tuple[Consultation, Answer | None]:
        """Do an action, and return the consultation with what its last answer did."""
        replies = sent.view.replies
        if action == "reply" and not sent.text("value").strip():
            raise CaseError("type a reading, or skip this question")
        if action in ("reply", "skip"):
            replies.append([sent.text("node"), sent.text("value")])
        elif action == "back":
            del replies[-1:]
        elif action == "restart":
            replies.clear()
        if len(replies) > MOST_REPLIES:
            raise Error(f"a consultation has at most {MOST_REPLIES} answers; start again")
        return self.after(tuple((node, text) for node, text in replies))
