"""The routes behind the two pages. Each takes an action, and answers with the page after it."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.case import Case
from bayesnet_odds.workbench import actions
from bayesnet_odds.workbench.answers import Answers, Kept
from bayesnet_odds.workbench.consult import Consultations
from bayesnet_odds.workbench.downloads import download
from bayesnet_odds.workbench.guards import body_of
from bayesnet_odds.workbench.page import TABS, Page, Snapshot, has_hypothesis_role
from bayesnet_odds.workbench.rendering import render
from bayesnet_odds.workbench.view import PageRequest
from bayesnet_odds.workbench.work import Workers

QUICK_THREADS, SLOW_THREADS = 4, 2
SCRIPTS = {f"/static/{path.name}": path for path in Path(__file__).with_name("static").glob("*.js")}
STYLE = "/static/workbench.css"

_MOST_KEPT = 40  # answers on one case


class Workbench:
    """The one workspace that every tab shares, and what has been worked out for its case."""

    def __init__(self, workspace: Workspace, memory: float | None) -> None:
        self.workspace, self.memory, self.lock = workspace, memory, threading.Lock()
        self.case: Case | None = None
        self.kept: Kept = {}
        self.consultations: Consultations | None = None

    def _catch_up(self) -> None:
        """Forget the answers on an earlier case. The lock must be held."""
        case = self.workspace.case
        if case is not self.case or len(self.kept) > _MOST_KEPT:
            self.case, self.kept = case, {}
            self.consultations = Consultations(case, self.memory) if case else None

    def revision(self) -> bytes:
        with self.lock:
            self.workspace.refresh()
            return json.dumps({"revision": self.workspace.revision}).encode()

    def page(self, action: str, sent: PageRequest, notes: list[str]) -> bytes:
        view = sent.view
        with self.lock:
            self.workspace.refresh()
            focus = actions.perform(action, sent, self.workspace)
            self._catch_up()
            case, answers = self.case, Answers(self.kept, is_patient=action == "wait")
            if view.tab not in TABS:
                view.tab = (
                    "ranking" if case and not case.h1 and has_hypothesis_role(case) else "ledger"
                )
            file = Snapshot.of(self.workspace, view)
        has_form = bool(file.node_form or file.model_form)
        page = case and Page(case, view, answers, self.memory, has_form)
        html = render("page.html", file=file, page=page, case=case, view=view, notes=notes)
        title = f"{'' if file.is_saved else '• '}{(case and case.title) or file.name}"
        return _reply(html, title, sent, file.revision, focus, answers.is_complete)

    def consult(self, action: str, sent: PageRequest, notes: list[str]) -> bytes:
        consultations, revision = self._consultations()
        values: dict[str, Any] = {"case": consultations.case, "view": sent.view, "fault": None}
        try:
            if not (consultations.case.h1 or has_hypothesis_role(consultations.case)):
                raise CaseError(
                    "this model does not say what to find out; in the workbench, choose H1, "
                    "or give some nodes the role “hypothesis”"
                )
            consultation, answer = consultations.take(action, sent)
            values |= {
                "consultation": consultation,
                "answer": answer,
                "ranking": consultation.ranking(),
                "decision": consultation.decision(),
                "question": consultation.next_question(),
            }
        except Error as error:
            if action == "reply":
                raise
            values["fault"] = error  # as when the model has changed under the earlier replies
        html, title = render("consult.html", **values), consultations.case.title or "Consultation"
        return _reply(html, title, sent, revision, None if action == "look" else "question", True)

    def download(self, mode: str, sent: PageRequest) -> bytes:
        consultations, _ = self._consultations()
        case = consultations.case
        if mode == "consult":
            consultation, _ = consultations.take("look", sent)
            case = consultation.case
            if not case.h1:
                case = case.replace(h1=consultation.ranking().hypotheses[0].event)
        return download(sent.text("name"), case, self.memory)

    def _consultations(self) -> tuple[Consultations, str]:
        with self.lock:
            self._catch_up()
            if self.consultations is None:
                raise CaseError("the model has no nodes yet; add some first")
            return self.consultations, self.workspace.revision


def _reply(
    html: str, title: str, sent: PageRequest, revision: str, focus: str | None, is_complete: bool
) -> bytes:
    reply = {"html": html, "title": title, "view": asdict(sent.view), "revision": revision}
    return json.dumps(reply | {"focus": focus, "isComplete": is_complete}).encode()


def page_routes(workbench: Workbench) -> list[Route]:
    """Return the routes of the workbench's page, of the consultation's, and of their files."""
    quick, slow = Workers(QUICK_THREADS), Workers(SLOW_THREADS)

    def mode_routes(mode: str, path: str, act: Callable[..., bytes]) -> list[Route]:
        async def endpoint(request: Request) -> Response:
            action, sent = request.path_params["action"], PageRequest.parse(await body_of(request))
            if action == "download":
                data = await slow.run(request, lambda: workbench.download(mode, sent))
                return Response(data, media_type="application/octet-stream")
            if action == "revision":
                data = await quick.run(request, workbench.revision)
            else:
                workers = slow if action == "wait" else quick
                data = await workers.run(request, lambda: act(action, sent, request.state.notes))
            return Response(data, media_type="application/json")

        def shell(request: Request) -> Response:
            return HTMLResponse(render("shell.html", mode=mode))

        return [Route(path, shell), Route(f"/{mode}/{{action}}", endpoint, methods=["POST"])]

    def script(request: Request) -> Response:
        return Response(SCRIPTS[request.scope["path"]].read_bytes(), media_type="text/javascript")

    def style(request: Request) -> Response:
        return Response(render("workbench.css"), media_type="text/css")

    return [
        *mode_routes("page", "/", workbench.page),
        *mode_routes("consult", "/consult", workbench.consult),
        *[Route(path, script) for path in SCRIPTS],
        Route(STYLE, style),
    ]
