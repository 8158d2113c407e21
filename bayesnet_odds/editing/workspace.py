"""A file being edited: its case, undo, saving, and changes from outside."""

import os
from pathlib import Path
from typing import Any

from bayesnet_odds.editing.edits import CASE_EDITS, edited
from bayesnet_odds.editing.forms import ModelForm, NodeForm, model_form, node_form
from bayesnet_odds.editing.neutral import is_marked
from bayesnet_odds.editing.notices import recorded
from bayesnet_odds.editing.storage import (
    Contents,
    Draft,
    Stamp,
    digest_of,
    stamp_of,
    unused_yaml_path,
)
from bayesnet_odds.editing.versions import Model, UndoPoint, Version
from bayesnet_odds.errors import Error
from bayesnet_odds.formats.native.document import case_document
from bayesnet_odds.formats.native.yaml_text import dump_yaml
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.reading import read_case
from bayesnet_odds.formats.registry import readable_format
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import match


class Workspace:
    """A file being edited. Nothing is written to it before `save`. It is not safe for threads.

    Unsaved work is kept in a hidden draft beside the file, which the next workspace recovers.

    Parameters
    ----------
    path : str or path
        Any file that `read_case` takes. It may be empty, or not exist yet.
    encoding : str, optional
        The encoding of a file that is not in UTF-8 or UTF-16.
    read_only : bool, default False
        Allow only the edits of a case, and write nothing.

    Attributes
    ----------
    case : Case or None
        The last case that loaded; ``None`` while there are no nodes.
    revision : str
        Differs after every change, and in every process.
    target : Path
        What `save` writes. For another tool's file, it is a new YAML file beside it.
    was_recovered : bool
        Whether the unsaved work began in an earlier process.
    draft_problem : Error or None
        Why unsaved work cannot be kept safe, as in a read-only folder.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rain.yaml")
    ...     _ = path.write_text("nodes: {Rain: {table: 20%}}  # a guess")
    ...     workspace = Workspace(path)
    ...     workspace.edit("rename_node", node="Rain", name="Snow")
    ...     workspace.save()
    ...     print(path.read_text())
    nodes: {Snow: {table: 20%}}  # a guess
    """

    def __init__(
        self, path: PathLike, *, encoding: str | None = None, read_only: bool = False
    ) -> None:
        is_ours = readable_format(path).holds_case
        self.path, self.encoding, self.read_only = Path(path).absolute(), encoding, read_only
        self.target = self.path if is_ours else unused_yaml_path(self.path)
        self.case: Case | None = None
        self.was_recovered = False
        self.draft_problem: Error | None = None
        self._past: list[UndoPoint] = []
        self._future: list[UndoPoint] = []
        self._draft = Draft(self.path)
        self._file, self._file_digest = Contents(""), digest_of("")
        self._stamp: Stamp = None
        self._file_warnings: list[str] = []
        self._read_file()
        self._origin = self._file_digest  # of the file from which the present work started
        self._version = self._loaded(self._file.text)
        self.case = self._version.case
        if not read_only and (draft := self._draft.recover()) and draft[1] != self.text:
            self._origin, self.was_recovered = draft[0], True
            self._past.append(self._version.undo_point)
            self._version = self._loaded(draft[1])
        self._changed()

    @property
    def text(self) -> str:
        """What `save` would write."""
        return self._version.text

    @property
    def problem(self) -> Error | None:
        """Why the text, or the file, does not load."""
        return self._file_problem or self._version.problem

    @property
    def warnings(self) -> list[str]:
        """What reading the model would have warned of, such as rows that were rescaled."""
        model = self._version.model
        unused = [error.message for error in model.unused]
        return list(dict.fromkeys(self._file_warnings + model.warnings + unused))

    @property
    def is_saved(self) -> bool:
        """Whether closing now would lose nothing."""
        return self.text == self._file.text and (self._stamp is not None or not self.text)

    @property
    def has_conflict(self) -> bool:
        """Whether the file has changed under unsaved work. `resolve` settles that."""
        return self._origin != self._file_digest

    @property
    def draft(self) -> Path | None:
        """The hidden file that holds the unsaved work, if there is one."""
        return self._draft.path if self._has_draft else None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def unfilled(self) -> tuple[str, ...]:
        """The nodes whose tables are marked as not yet filled in."""
        nodes = self.case.network.nodes if self.case else ()
        return tuple([node.name for node in nodes if is_marked(node.note)])

    def form(self, node: str) -> NodeForm:
        """Describe what can be edited of a node."""
        return node_form(self._sound(), node)

    def model_form(self) -> ModelForm:
        """Describe the title, the constants and the actions."""
        return model_form(self._sound())

    def edit(self, name: str, /, **arguments: Any) -> None:
        """Make one of the `EDITS`, as one step of undo. One that is refused changes nothing."""
        if name not in CASE_EDITS:
            self._require_writable()
        version = edited(self._sound(), name, arguments)
        if version.text != self.text:
            self._go_on(version)

    def undo(self) -> None:
        """Take back the last edit, reload or resolution, if there is one."""
        self._move(self._past, self._future)

    def redo(self) -> None:
        """Take back the last `undo`, if there is one."""
        self._move(self._future, self._past)

    def discard(self) -> None:
        """Go back to the file as it is saved, which removes the draft. Undo takes that back."""
        if self.text != self._file.text:
            self._go_on(self._loaded(self._file.text))

    def save(self) -> None:
        """Write the text to `target`, in one step, unless that would overwrite another's change."""
        self._require_writable()
        if self._look_at_file():
            self._changed()
        if self._file_problem:
            raise self._file_problem
        if self.has_conflict:
            raise Error("the file has changed too; choose between your version and the file's")
        self._version.check_text()
        is_converted = self.target != self.path
        if is_converted and os.path.lexists(self.target):
            self.target = unused_yaml_path(self.path)
        contents = self._file._replace(text=self.text)
        if is_converted or self._stamp is None or not self.is_saved:
            contents.write(self.target)
        self._draft.remove()
        self.path, self._draft = self.target, Draft(self.target)
        self._file, self._stamp, self._file_warnings = contents, (), []  # to be looked at again
        self._origin = self._file_digest = digest_of(contents.text)
        self._changed()

    def refresh(self) -> bool:
        """Take up changes to the file and to those that it names, and tell if there were any.

        A change that meets unsaved work sets `has_conflict` instead, and also gives true.
        """
        is_changed = stamp_of(self.path) != self._stamp and self._look_at_file()
        if self._version.model.is_stale:
            self._version, is_changed = self._loaded(self.text), True
        if is_changed:
            self._changed()
        elif self._has_draft and stamp_of(self._draft.path) is None:
            self._keep_draft()  # another process has taken it over
        return is_changed

    def resolve(self, side: str) -> None:
        """Settle a conflict in favour of "mine" or of the "file". Undo leads to the other."""
        side = match(side, ("mine", "file"), "a side of the conflict", Error)
        if not self.has_conflict:
            return
        self._origin = self._file_digest
        if side == "file":
            self._go_on(self._loaded(self._file.text))
        else:
            self._past.append(UndoPoint(self._file.text, {}))
            self._changed()

    def _sound(self) -> Version:
        if problem := (self._version.problem if self.text else self.problem):
            raise Error(f"the file does not load; mend it in a text editor, or undo ({problem})")
        return self._version

    def _require_writable(self) -> None:
        if self.read_only:
            raise Error("this model is read-only; only its findings and hypotheses can change")

    def _loaded(self, text: str) -> Version:
        return Version(Model(text, self.target, self.encoding))

    def _go_on(self, version: Version) -> None:
        self._past.append(self._version.undo_point)
        self._future.clear()
        self._version = version
        self._changed()

    def _move(self, source: list[UndoPoint], destination: list[UndoPoint]) -> None:
        if not source:
            return
        (text, changes), model = source[-1], self._version.model
        if text != model.text:
            model = self._loaded(text).model
        destination.append(self._version.undo_point)
        source.pop()
        self._version = Version(model, changes)
        self._changed()

    def _changed(self) -> None:
        if self._version.error is None:
            self.case = self._version.case
        if self.is_saved:
            self._origin, self.was_recovered = self._file_digest, False
        self.revision = os.urandom(8).hex()
        self._keep_draft()

    def _keep_draft(self) -> None:
        self._has_draft, self.draft_problem = False, None
        if self.is_saved:
            self._draft.remove()
        elif not self.read_only:
            try:
                self._draft.write(self._origin, self.text)
                self._has_draft = True
            except OSError as error:
                self.draft_problem = Error(
                    f"unsaved work cannot be kept in {self.path.parent} ({error.strerror}), "
                    "and is lost if this program stops"
                )

    def _read_file(self) -> None:
        """Another tool's file is read as the YAML that it would be saved as."""
        self._stamp = stamp_of(self.path)
        self._file_problem: Error | None = None
        with recorded() as self._file_warnings:
            try:
                if self._stamp is None:
                    return  # what was last seen of it stays, as an editor may be replacing it
                if self.path == self.target:
                    self._file = Contents.read(self.path, self.encoding)
                else:
                    case = read_case(self.path, encoding=self.encoding)
                    self._file = Contents(dump_yaml(case_document(case)))
                self._file_digest = digest_of(self._file.text)
            except Error as error:
                self._file_problem = error

    def _look_at_file(self) -> bool:
        """Read the file, take it up if no work is in the way, and tell whether it had changed."""

        def seen() -> object:
            return self._file_digest, self._stamp is None, str(self._file_problem)

        before, text = seen(), self._file.text
        self._read_file()
        if self._file.text not in (text, self.text) and (self.text == text or self.read_only):
            version = self._loaded(self._file.text)
            if self.text != text:  # findings that can never be saved are kept, if they still fit
                kept = Version(version.model, self._version.changes)
                version = version if kept.error else kept
            self._origin = self._file_digest
            self._go_on(version)
        return seen() != before
