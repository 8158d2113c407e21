"""A picture that is rendered on demand, and shows itself in Jupyter."""

import base64
import html
from abc import ABC, abstractmethod
from functools import singledispatch

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.paths import PathLike, by_extension
from bayesnet_odds.formats.safe_io import write_file
from bayesnet_odds.model.display import import_views

PICTURE_FORMATS = {".svg": "svg", ".png": "png", ".pdf": "pdf", ".dot": "dot"}


class Picture(ABC):
    """A drawing of a network, or a chart, as `draw` and `waterfall` return it.

    A picture holds all its numbers, and is rendered only when it is saved or shown, so one picture
    can be saved in several formats. In Jupyter it shows itself. A drawing of a network also has
    ``dot``, its Graphviz source.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> picture = bo.draw(bo.Network([bo.Node("Rain", table=0.2)]))
    >>> picture
    <Picture: save it as .svg, .png or .pdf>
    >>> picture.render("dot").startswith(b"digraph")
    True
    """

    @abstractmethod
    def render(self, kind: str) -> bytes:
        """Return the bytes of the picture's file.

        Parameters
        ----------
        kind : str
            ``"svg"``, ``"png"`` or ``"pdf"``; for a network, also ``"dot"``.

        Returns
        -------
        bytes
        """

    def save(self, path: PathLike) -> None:
        """Write the picture to a file. If that fails, any older file stays whole.

        Parameters
        ----------
        path : str or path
            Its extension names the format: ``.svg``, ``.png``, ``.pdf`` or ``.dot``.
        """
        try:
            write_file(path, self.render(by_extension(path, PICTURE_FORMATS)))
        except Error as error:
            raise error.at(str(path)) from None

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        return "<Picture: save it as .svg, .png or .pdf>"


def image_html(picture: Picture, description: str) -> str:
    """Return an element that holds a picture, with words for those who cannot see it."""
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.render('svg')).decode()}"
    return f'<img src="{source}" alt="{html.escape(description)}" style="max-width:100%">'


@singledispatch
def picture_of(subject: object, whole: bool) -> Picture:
    """Draw a result or a network. Each drawing is marked ``@picture_of.register``."""
    import_views()
    if (drawing := picture_of.dispatch(type(subject))) is not picture_of.dispatch(object):
        return drawing(subject, whole)
    raise CaseError("this result has no picture; print it, or draw decompose(case) (explain -o)")
