"""A picture that is rendered on demand, and shows itself in Jupyter."""

from abc import ABC, abstractmethod

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.disk import PathLike, by_extension, write_file

PICTURE_FORMATS = {".svg": "svg", ".png": "png", ".pdf": "pdf", ".dot": "dot"}


class Picture(ABC):
    """A drawing of a network, or a chart."""

    @abstractmethod
    def render(self, kind: str) -> bytes:
        """Return the picture as ``"svg"``, ``"png"`` or ``"pdf"``; a network also as ``"dot"``."""

    def save(self, path: PathLike) -> None:
        """Write the picture in the format that the extension names."""
        try:
            write_file(path, self.render(by_extension(path, PICTURE_FORMATS)))
        except Error as error:
            raise error.at(str(path)) from None

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def __repr__(self) -> str:
        return "<Picture: save it as .svg, .png or .pdf>"
