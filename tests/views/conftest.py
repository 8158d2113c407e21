import itertools

import pytest

import bayesnet_odds as bo


@pytest.fixture
def visit(open_page, tmp_path):
    """Open a case's report in Chromium, with Playwright's options for a page."""
    paths = (tmp_path / f"{number}.html" for number in itertools.count())

    def open_(case, **options):
        page = case if isinstance(case, bo.Report) else bo.report(case)
        page.save(path := next(paths))
        return open_page(path.as_uri(), **options)

    return open_
