"""A statement as a Word file, through python-docx. Whatever users wrote stays text."""

import html
import io
import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.model.statement import StatementDetails
from bayesnet_odds.views import theme
from bayesnet_odds.views.statement.blocks import (
    Block,
    Figure,
    Heading,
    Paragraph,
    Signature,
    has_headings,
    lines_of,
)
from bayesnet_odds.views.statement.word_styles import (
    NAMESPACE,
    TABLE_STYLE,
    empty_document,
    styles_of,
)
from bayesnet_odds.views.tables.sheet import Cell, Sheet, Text
from bayesnet_odds.views.wording import printable

_PARAGRAPH_STYLES = {
    "plain": "Body Text",
    "lead": "Statement Conclusion",
    "item": "List Bullet",
    "note": "Statement Note",
}
_HEADING_STYLES = ("Title", "Heading 1", "Heading 2")
_LONGEST_PROPERTY = 255
_PIXELS_TO_AN_INCH = 210  # at which the words of a picture are as large as those around it
_KEPT_WHOLE = 12  # rows of a table that is not split between pages

# Lengths are in twentieths of a point, as Word has them.
_CHARACTER, _PADDING, _FIRST_OF_A_PAIR, _TO_SIGN_IN = 105, 300, 1900, 640


def statement_docx(
    blocks: Sequence[Block], details: StatementDetails, styles: PathLike | None
) -> bytes:
    try:
        return _filled(empty_document(styles), blocks, details)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        if styles is None or isinstance(error, Error):
            raise
        # python-docx checks each part of a file only when that is used.
        message = "its styles or its page are damaged; in Word, check them and save it again"
        raise Error(message).at(os.fspath(styles)) from error


def _filled(document: Any, blocks: Sequence[Block], details: StatementDetails) -> bytes:
    writer = _Writer(document)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        writer.add(block, following)
    _number_pages(document, printable(details.reference or ""))
    title = next(block.text for block in blocks if isinstance(block, Heading))
    properties = document.core_properties
    properties.title = printable(title)[:_LONGEST_PROPERTY]
    properties.author = lines_of(details.author or "")[0][:_LONGEST_PROPERTY]
    properties.last_modified_by = properties.author
    document.save(file := io.BytesIO())
    return file.getvalue()


class _Writer:
    """Adds blocks to the end of a document."""

    def __init__(self, document: Any) -> None:
        from docx.shared import Cm

        self.document, page = document, document.sections[0]
        self.styles = styles_of(document)
        margins = [page.left_margin, page.right_margin, page.top_margin, page.bottom_margin]
        left, right, top, bottom = (Cm(2.5) if margin is None else margin for margin in margins)
        self.width = (page.page_width or Cm(21)) - left - right
        self.height = (page.page_height or Cm(29.7)) - top - bottom
        self.has_bullets = bool(self.styles["list bullet"].element.xpath(".//w:numPr"))

    def add(self, block: Block, following: Block | None) -> None:
        match block:
            case Heading(text, level, starts_page):
                start = "<w:pageBreakBefore/>" if starts_page else ""
                self.append(self.paragraph(_run(text), _HEADING_STYLES[level], start))
            case Paragraph(text, "item") if not self.has_bullets:
                bullet, indent = "<w:r><w:t>•</w:t><w:tab/></w:r>", 'w:left="360" w:hanging="360"'
                self.append(
                    self.paragraph(bullet + _run(text), "List Bullet", f"<w:ind {indent}/>")
                )
            case Paragraph(text, kind):
                keep = "<w:keepNext/>" if isinstance(following, Sheet) else ""
                self.append(self.paragraph(_run(text), _PARAGRAPH_STYLES[kind], keep))
            case Figure():
                self.figure(block)
            case Signature(declaration, sheet):
                self.append(self.paragraph(_run(declaration), "Body Text", "<w:keepNext/>"))
                self.table(sheet, _TO_SIGN_IN)
            case Sheet():
                self.table(block)
        # Word joins tables that touch, and must not end a document with one. The last paragraph
        # is flat, so that it cannot start a blank page.
        if isinstance(block, Sheet | Signature) and isinstance(following, Sheet | None):
            flat = '<w:spacing w:before="0" w:after="0" w:line="1" w:lineRule="exact"/>'
            self.append(self.paragraph("", "Statement Cell", "" if following else flat))

    def append(self, xml: str) -> Any:
        """Add an element. python-docx's own calls take time in proportion to the document."""
        self.document.element.body[-1].addprevious(element := _element(xml))
        return element

    def id_of(self, style: str) -> str:
        return html.escape(self.styles[style.lower()].style_id)

    def paragraph(self, runs: str, style: str, layout: str = "") -> str:
        return f'<w:p><w:pPr><w:pStyle w:val="{self.id_of(style)}"/>{layout}</w:pPr>{runs}</w:p>'

    def figure(self, figure: Figure) -> None:
        from docx.enum.text import WD_ALIGN_PARAGRAPH
        from docx.image.image import Image
        from docx.shared import Inches

        paragraph = self.document.add_paragraph()
        layout = paragraph.paragraph_format
        layout.alignment, layout.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        layout.line_spacing = 1  # a fixed spacing in the styles would crop the picture
        png = figure.picture.render("png")
        image, pixels = (
            paragraph.add_run().add_picture(io.BytesIO(png)),
            Image.from_blob(png).px_width,
        )
        width = min(self.width, Inches(pixels / _PIXELS_TO_AN_INCH))
        shrink = min(width / image.width, 0.8 * self.height / image.height)
        image.width, image.height = round(image.width * shrink), round(image.height * shrink)
        image._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice adds margins
        image._inline.docPr.set("descr", printable(figure.description))
        self.append(self.paragraph(_run(figure.caption), "Caption"))

    def table(self, sheet: Sheet, least_height: int = 0) -> None:
        from docx.shared import Emu

        is_headed, room = has_headings(sheet), Emu(self.width).twips
        widths = _widths(sheet, room) if is_headed else [_FIRST_OF_A_PAIR, room - _FIRST_OF_A_PAIR]
        head = [[Text(column.heading) for column in sheet.columns]] if is_headed else []
        style, rows = "Statement Cell" if is_headed else "Statement Entry", []
        for number, row in enumerate([*head, *sheet.rows], 1 - len(head)):
            is_kept = number < len(sheet.rows) <= _KEPT_WHOLE or number == 0
            keep, cells = "<w:keepNext/>" if is_kept else "", []
            for place, (cell, column) in enumerate(zip(row, sheet.columns, strict=True)):
                runs = _cell_runs(cell, is_bold=number == 0 if is_headed else place == 0)
                content = self.paragraph(runs, style, f'{keep}<w:jc w:val="{column.align}"/>')
                width = f'<w:tcW w:w="{widths[place]}" w:type="dxa"/>'
                cells.append(f"<w:tc><w:tcPr>{width}</w:tcPr>{content}</w:tc>")
            is_short = sum(len(cell.words) + 60 * len(cell.details) for cell in _texts(row)) < 900
            marks = [
                "<w:cantSplit/>" if is_short else "",  # Word cuts off one that is over a page
                f'<w:trHeight w:val="{least_height}"/>' if least_height else "",
                "<w:tblHeader/>" if number == 0 else "",
            ]
            rows.append(f"<w:tr><w:trPr>{''.join(marks)}</w:trPr>{''.join(cells)}</w:tr>")
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        table = self.append(
            f'<w:tbl><w:tblPr><w:tblStyle w:val="{self.id_of(TABLE_STYLE)}"/>'
            f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
            f'<w:tblLook w:val="{"0620" if is_headed else "0680"}"/></w:tblPr>'
            f"<w:tblGrid>{grid}</w:tblGrid></w:tbl>"
        )
        table.extend(map(_element, rows))  # lxml moves an element in time quadratic in its size


def _element(xml: str) -> Any:
    from docx.oxml import parse_xml

    return parse_xml(f"<w:body {NAMESPACE}>{xml}</w:body>")[0]


def _texts(row: Sequence[Cell]) -> list[Text]:
    return [cell for cell in row if isinstance(cell, Text)]


def _run(text: str, colour: str | None = None, is_bold: bool = False) -> str:
    look = ["<w:b/>" if is_bold else "", f'<w:color w:val="{colour[1:]}"/>' if colour else ""]
    lines = [f'<w:t xml:space="preserve">{html.escape(line)}</w:t>' for line in lines_of(text)]
    return f"<w:r><w:rPr>{''.join(look)}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"


def _cell_runs(cell: Cell, is_bold: bool) -> str:
    assert isinstance(cell, Text)
    first = _run(cell.words, theme.PAGE[theme.SIDES[cell.sign]] if cell.sign else None, is_bold)
    return "<w:r><w:br/></w:r>".join([first, *(_run(line, theme.MUTED) for line in cell.details)])


def _widths(sheet: Sheet, room: int) -> list[int]:
    """Share out a page's width: first so that no figure is broken, then no word, then no line."""
    needs = []
    for column, cells in zip(sheet.columns, zip(*sheet.rows, strict=True), strict=True):
        texts, is_prose = _texts(cells), column.align == "left"
        lines = [column.heading, *(line for t in texts for line in (t.words, *t.details))]
        figure = 4 if is_prose else max(len(text.words) for text in texts)
        word = min(24, max((len(word) for line in lines for word in line.split()), default=0))
        line = min(90 if is_prose else 24, max(map(len, lines)))
        needs.append([0, figure, max(figure, word), max(figure, line)])
    stages = _PADDING + _CHARACTER * np.array(needs)
    widths = np.array([np.interp(room, stages.sum(axis=0), column) for column in stages])
    return [round(width) for width in widths * room / widths.sum()]


def _number_pages(document: Any, reference: str) -> None:
    """Put the page's number in each footer, unless it or its header has one."""
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import parse_xml

    page = document.sections[0]
    pairs = [(page.header, page.footer)]
    if page.different_first_page_header_footer:
        pairs.append((page.first_page_header, page.first_page_footer))
    if document.settings.odd_and_even_pages_header_footer:
        pairs.append((page.even_page_header, page.even_page_footer))
    for header, footer in pairs:
        if _has_page_number(header) or _has_page_number(footer):
            continue
        is_new = footer.is_linked_to_previous
        paragraph = footer.paragraphs[0] if is_new else footer.add_paragraph()
        paragraph.style, paragraph.alignment = (
            styles_of(document)["footer"],
            WD_ALIGN_PARAGRAPH.RIGHT,
        )
        start = f"{reference}  ·  Page " if reference else "Page "
        for words, field in ((start, "PAGE"), (" of ", "NUMPAGES")):
            paragraph.add_run(words)
            xml = f'<w:fldSimple {NAMESPACE} w:instr="{field}">{_run("1")}</w:fldSimple>'
            paragraph._p.append(parse_xml(xml))


def _has_page_number(margin: Any) -> bool:
    if margin.is_linked_to_previous:  # there is none
        return False
    fields = margin.part.element.xpath(".//w:instrText/text() | .//w:fldSimple/@w:instr")
    return any(re.match(r"(?i)\s*PAGE\b", field) for field in fields)
