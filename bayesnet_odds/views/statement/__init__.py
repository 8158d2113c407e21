"""The statement that an expert signs: one description of its sections, and two writers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.paths import WORD_FORMATS, PathLike, by_extension, is_same_file
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.model.statement import StatementDetails
from bayesnet_odds.views.statement.blocks import Block
from bayesnet_odds.views.statement.web import ChartWriter, statement_html
from bayesnet_odds.views.statement.word import statement_docx


@dataclass(frozen=True, repr=False)
class Statement:
    """A document to sign, as `statement` returns it. In Jupyter it shows itself.

    Its words and numbers are settled when it is made. The Word file and the HTML are both written
    from them, so the two say the same.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents=["User"], table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> bo.statement(bo.Case(network, "User=yes", evidence={"Test": "yes"}))
    <Statement: save it as .docx>
    """

    _blocks: Sequence[Block]
    _details: StatementDetails

    @cached_property
    def html(self) -> str:
        """The statement as one element of HTML, with its style and pictures inside."""
        return statement_html(self._blocks)

    def html_with(self, chart: ChartWriter) -> str:
        """Return `html`, with the waterfall as a page draws it.

        Parameters
        ----------
        chart : callable
            From the waterfall's layout to the HTML that takes the place of its picture.

        Returns
        -------
        str
        """
        return statement_html(self._blocks, chart)

    def docx(self, styles: PathLike | None = None) -> bytes:
        """Return the bytes of the Word file.

        Parameters
        ----------
        styles : str or path, optional
            A ``.docx`` file whose styles, page, headers and footers to use.

        Returns
        -------
        bytes
        """
        if styles is not None:
            by_extension(styles, WORD_FORMATS)
        return statement_docx(self._blocks, self._details, styles)

    def save(self, path: PathLike, styles: PathLike | None = None) -> None:
        """Write the Word file. If that fails, any older file stays whole.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.docx``.
        styles : str or path, optional
            As for `docx`.
        """
        by_extension(path, WORD_FORMATS)
        content = self.docx(styles)
        if styles is not None and is_same_file(path, styles):
            raise Error("that would overwrite the styles; choose another name").at(os.fspath(path))
        write_file(path, content)

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return "<Statement: save it as .docx>"
