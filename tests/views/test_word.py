"""The statement as a Word file: its structure, a user's styles, and text that stays text."""

import io
import subprocess
import sys
import zipfile

import docx
import lxml.html
import pytest
from docx.enum.section import WD_SECTION
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, RGBColor

import bayesnet_odds as bo
from bayesnet_odds.formats import safe_io
from tests.models import EXAMPLES, HOSTILE, ROOT, hostile, star

SMALL = star([(0.9, 0.1)], statement={"assumptions": "Dry.", "sections": ["scale"]})
LOGO = ROOT / "docs" / "pictures" / "report.png"


def opened(statement, styles=None):
    return docx.Document(io.BytesIO(statement.docx(styles)))


def fields(part):
    return part.element.xpath(".//w:instrText/text() | .//w:fldSimple/@w:instr")


def words(document):
    return "".join(document.element.body.xpath(".//w:t/text()"))


def test_it_has_real_parts_and_says_what_the_html_does():
    statement = bo.statement(bo.read_case(EXAMPLES / "activity.yaml"))
    document, page = opened(statement), lxml.html.fromstring(statement.html)
    page.find("style").drop_tree()
    assert words(document) == page.text_content().replace("\n", "")
    headings = [p.text for p in document.paragraphs if p.style.name == "Heading 1"]
    assert headings == [heading.text for heading in page.iter("h2")]
    assert headings[:4] == ["Propositions", "Conclusion", "Information relied on", "Assumptions"]
    assert len(document.tables) == len(page.findall(".//table"))
    assert document.tables[2].rows[0]._tr.xpath("w:trPr/w:tblHeader")
    descriptions = document.element.xpath(".//wp:docPr/@descr")
    assert descriptions == page.xpath("//img/@alt")
    assert len(descriptions) == 2
    assert all(shape.width <= Inches(6.5) for shape in document.inline_shapes)
    assert fields(document.sections[0].footer.part) == ["PAGE", "NUMPAGES"]
    assert document.core_properties.author == "Dr A. Example, reporting scientist"


@pytest.mark.parametrize("name", [*HOSTILE, '{ PAGE } </w:t><w:fldSimple w:instr="DATE"/>' * 7])
def test_users_text_stays_text(name):
    keys = ("reference", "author", "date", "h1", "information", "assumptions")
    details = {**dict.fromkeys(keys, name), "sections": ["factors", "sensitivity", "appendix"]}
    statement = bo.statement(hostile(name).replace(statement=details))
    plain = bo.statement(hostile("qq").replace(statement=details | dict.fromkeys(keys, "qq")))
    document, page = opened(statement), lxml.html.fromstring(statement.html)
    assert words(document) == words(opened(plain)).replace("qq", name)
    assert [e.tag for e in page.iter()] == [e.tag for e in lxml.html.fromstring(plain.html).iter()]
    assert fields(document.part) == []
    assert fields(document.sections[0].footer.part) == ["PAGE", "NUMPAGES"]


def test_control_characters_are_marked_and_lines_are_kept():
    odd = "a\x00\x13 DATE \x15\x1b\u202e\ud800\uffff"
    case = hostile(odd).replace(statement={"reference": odd, "author": "Dr Ray\nThe Laboratory"})
    reference, author = opened(bo.statement(case)).tables[0].column_cells(1)
    assert (reference.text, author.text) == ("a�� DATE �����", "Dr Ray\nThe Laboratory")


@pytest.fixture
def letterhead(tmp_path):
    """An old statement with a logo, few styles, and a last section that inherits its header."""
    document = docx.Document()
    document.add_paragraph("OLD CASE")
    document.add_picture(io.BytesIO(LOGO.read_bytes() + b"OLD CASE"))
    document.core_properties.subject = "OLD CASE"
    variables = f'<w:docVars {nsdecls("w")}><w:docVar w:name="a" w:val="OLD CASE"/></w:docVars>'
    document.settings.element.append(parse_xml(variables))
    page = document.sections[0]
    page.left_margin, page.different_first_page_header_footer = Inches(2), True
    page.first_page_header.paragraphs[0].add_run("County Laboratory").add_picture(str(LOGO))
    page.footer.paragraphs[0].text = "Confidential"
    page.footer.paragraphs[0]._p.append(
        parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr=" page "/>')
    )
    document.add_section(WD_SECTION.NEW_PAGE)
    heading = document.styles["Heading 1"]
    heading.font.color.rgb, heading.style_id = RGBColor(128, 0, 0), "berschrift1"
    heading.element.name_val = "Heading 1"  # as LibreOffice spells it
    for style in list(document.styles):
        if style.name not in ("Normal", "Heading 1"):
            style.delete()
    document.save(path := tmp_path / "letterhead.docx")
    return path


def test_a_user_s_file_gives_its_look_and_none_of_its_text(letterhead):
    content = bo.statement(SMALL).docx(letterhead)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert not [name for name in archive.namelist() if b"OLD CASE" in archive.read(name)]
    document = docx.Document(io.BytesIO(content))
    (page,) = document.sections
    assert page.left_margin == Inches(2)
    assert page.first_page_header.paragraphs[0].text == "County Laboratory"
    assert [part.blob for part in page.first_page_header.part.related_parts.values()] == [
        LOGO.read_bytes()
    ]
    assert fields(page.first_page_footer.part) == ["PAGE", "NUMPAGES"]
    assert (page.footer.paragraphs[0].text, fields(page.footer.part)) == (
        "Confidential",
        [" page "],
    )
    by_text = {paragraph.text: paragraph.style for paragraph in document.paragraphs}
    assert by_text["Conclusion"].font.color.rgb == RGBColor(128, 0, 0)
    assert by_text["•\tDry."].name == "List Bullet"
    used = document.element.xpath(".//w:pStyle/@w:val | .//w:tblStyle/@w:val")
    assert set(used) <= {style.style_id for style in document.styles}


def test_the_command_line(run, tmp_path, letterhead):
    bo.write_case(SMALL, case := tmp_path / "case.yaml")
    done = run("explain", case, "-o", out := tmp_path / "a.docx", "--styles", letterhead)
    assert done.stderr == f"Wrote {out}\n"
    assert docx.Document(out).sections[0].left_margin == Inches(2)
    before = letterhead.read_bytes()
    (broken := tmp_path / "broken.docx").write_bytes(before[:2000])
    for options, words in [
        (["-o", letterhead, "--styles", letterhead], "would overwrite the styles"),
        (["-o", letterhead, "--styles", broken], "broken.docx: this is not a Word document"),
        (["-o", letterhead, "--styles", tmp_path / "none.docx"], "no such file"),
        (["-o", letterhead, "--styles", tmp_path / "a.dotx"], "use .docx"),
        (["-o", tmp_path / "a.html", "--styles", letterhead], "add -o FILE.docx"),
    ]:
        done = run("explain", case, *options)
        assert (done.exit_code, words in done.stderr) == (2, True), done.stderr
    assert "about one model" in run("compare", case, case, "-o", letterhead).stderr
    assert letterhead.read_bytes() == before


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.docx").write_text("signed")
    monkeypatch.setattr(safe_io.os, "fsync", full)
    with pytest.raises(bo.Error, match="No space left"):
        bo.statement(SMALL, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.docx", "signed")]


def test_word_s_library_is_not_loaded_at_the_start():
    code = "import sys, bayesnet_odds.cli; sys.exit('docx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
