"""Build the manual as a site: ``sphinx-build docs site``."""

import bayesnet_odds

project = "bayesnet-odds"
release = bayesnet_odds.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

html_theme = "furo"
html_show_copyright = False
default_role = "literal"
smartquotes = False  # which would make a dash of --option
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
