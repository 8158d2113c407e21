"""The empty Word document that a statement fills: our own, or one with a user's styles."""

import copy
import io
import os
import zipfile
from typing import Any, NamedTuple

from bayesnet_odds.errors import Error, TooLargeError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.formats.safe_io import MOST_BYTES, read_bytes
from bayesnet_odds.views import theme

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
TABLE_STYLE = "Statement Table"


class _Style(NamedTuple):
    """A paragraph style. Sizes are in points, and none means that of ordinary text."""

    size: float | None
    before: float
    after: float
    is_bold: bool = False
    colour: str | None = None


_STYLES = {
    "Title": _Style(20, 0, 10, True, theme.NAVY),
    "Heading 1": _Style(13, 14, 4, True, theme.NAVY),
    "Heading 2": _Style(10.5, 12, 3, True, theme.NAVY),
    "Body Text": _Style(None, 0, 6),
    "Caption": _Style(9, 3, 8, colour=theme.MUTED),
    "List Bullet": _Style(None, 0, 3),
    "Footer": _Style(9, 0, 0, colour=theme.MUTED),
    "Statement Conclusion": _Style(None, 0, 6, True),
    "Statement Note": _Style(9, 4, 4, colour=theme.MUTED),
    "Statement Cell": _Style(9, 2, 2),
    "Statement Entry": _Style(None, 3, 3),
}
_RULE = f'w:val="single" w:sz="4" w:space="0" w:color="{theme.FAINT[1:]}"'
_TABLE = f"""<w:tblPr {NAMESPACE}>
<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/><w:insideH {_RULE}/></w:tblBorders>
<w:tblCellMar><w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar>
</w:tblPr>"""
_HEADING_ROW = f"""<w:tblStylePr {NAMESPACE} w:type="firstRow">
<w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="{theme.GRID[1:]}"/></w:tcPr></w:tblStylePr>"""

# A user's file may be an old statement, of whose text, pictures and comments nothing may be left.
_KEPT_PARTS = ("styles", "numbering", "theme", "fontTable", "settings")
_KEPT_SETTINGS = (
    *("mirrorMargins", "defaultTabStop", "autoHyphenation", "evenAndOddHeaders", "compat"),
    *("themeFontLang", "clrSchemeMapping"),
)


def empty_document(styles: PathLike | None) -> Any:
    """Return a document with no text, and with every style that a statement uses."""
    import docx
    from docx.shared import Cm, Pt

    document = docx.Document() if styles is None else _opened(styles)
    _empty(document)
    if styles is None:
        page, normal = document.sections[0], document.styles["Normal"]
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.3)
        normal.font.name, normal.font.size = "Arial", Pt(10.5)
        normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = 0, 1.1
        document.styles["List Bullet"].paragraph_format.space_after = Pt(6)
        for name in _STYLES.keys() - {"List Bullet"}:
            if name in document.styles:
                document.styles[name].delete()
    _add_missing_styles(document)
    return document


def _opened(path: PathLike) -> Any:
    import docx

    file = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise TooLargeError(f"the file is past the limit of {MOST_BYTES >> 20} MiB")
        return docx.Document(file)
    except Error as error:
        raise error.at(os.fspath(path)) from None
    except Exception:  # a damaged file can fail anywhere in the ZIP or XML libraries
        message = "this is not a Word document, or it is damaged; in Word, save it as .docx"
        raise Error(message).at(os.fspath(path)) from None


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _empty(document: Any) -> None:
    """Keep the styles, and the first section's page with its headers and footers."""
    from docx.opc.constants import RELATIONSHIP_TYPE
    from docx.oxml.ns import qn

    body = document.element.body
    page = copy.deepcopy((body.xpath(".//w:sectPr") or [body.get_or_add_sectPr()])[0])
    margins = "w:headerReference | w:footerReference"
    for other in body.xpath(".//w:sectPr"):  # the first may be a cover that has none
        for reference in other.xpath(margins):
            if not page.xpath(f"w:{_name(reference)}[@w:type='{reference.get(qn('w:type'))}']"):
                page.insert(0, copy.deepcopy(reference))
    for unwanted in page.xpath("w:cols | w:sectPrChange | w:printerSettings"):
        page.remove(unwanted)
    body[:] = [page]
    document.element[:] = [body]
    used, part = set(page.xpath(".//@r:id")), document.part
    for key, link in list(part.rels.items()):
        if key not in used and link.reltype.rpartition("/")[2] not in _KEPT_PARTS:
            del part.rels[key]
    for key, link in list(part.package.rels.items()):  # its author, title and thumbnail
        if link.is_external or link.target_part is not part:
            del part.package.rels[key]
    settings = document.settings.element
    settings[:] = [each for each in settings if _name(each) in _KEPT_SETTINGS]
    part.part_related_by(RELATIONSHIP_TYPE.SETTINGS).rels.clear()


def styles_of(document: Any) -> dict[str, Any]:
    """Return the styles by their names in lower case, as programs differ in their capitals."""
    return {style.name.lower(): style for style in document.styles if style.name}


def _add_missing_styles(document: Any) -> None:
    from docx.enum.style import WD_STYLE_TYPE
    from docx.oxml import parse_xml
    from docx.shared import Pt, RGBColor

    styles, present = document.styles, styles_of(document)
    for name, look in _STYLES.items():
        if name.lower() in present:
            continue
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, not name.startswith("Statement"))
        style.base_style = styles.default(WD_STYLE_TYPE.PARAGRAPH)
        font, layout = style.font, style.paragraph_format
        font.size, font.bold = look.size and Pt(look.size), look.is_bold or None
        font.color.rgb = RGBColor.from_string(look.colour[1:]) if look.colour else None
        layout.space_before, layout.space_after = Pt(look.before), Pt(look.after)
        if name.startswith("Heading"):
            layout.keep_with_next = True
            level = f'<w:outlineLvl {NAMESPACE} w:val="{int(name[-1]) - 1}"/>'
            style.element.pPr.append(parse_xml(level))
        if name == "Statement Cell":
            layout.line_spacing, layout.first_line_indent, layout.left_indent = 1, 0, 0
    if TABLE_STYLE.lower() not in present:
        table = styles.add_style(TABLE_STYLE, WD_STYLE_TYPE.TABLE)
        table.element.extend(map(parse_xml, (_TABLE, _HEADING_ROW)))
