"""What the browser tests of the report read off a page, and do to it."""

import io
import unicodedata

import bayesnet_odds as bo

# A page that is only parsed runs no script, so it shows what Python wrote.
_NUMBERS = """(source) => {
  const page = source ? new DOMParser().parseFromString(source, "text/html") : document;
  return [...page.querySelectorAll(
    `#conclusion p, #ledger tr:not(.off) td, .end .factor,
     #falls li:not(.off, [hidden]) :is(.number, bdi, .factor)`
  )].map((element) => element.textContent.trim());
}"""


def same_as_written(page, case):
    """Compare a changed page with what Python alone writes for that case."""
    assert page.evaluate(_NUMBERS) == page.evaluate(_NUMBERS, bo.report(case, model=False).html)


def row(page, step):
    return page.locator(f'#falls li[data-step="{step}"]')


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def order_on(page):
    return page.locator("#falls li[data-step] bdi").all_text_contents()


def type_prior(page, text):
    page.locator("#prior-text").fill(text)
    page.keyboard.press("Enter")


def printed(page):
    """Return the text of each sheet of paper, with single spaces."""
    from pypdf import PdfReader

    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    return [" ".join(unicodedata.normalize("NFKC", s.extract_text()).split()) for s in sheets]
