"""Build the manual as a site: sphinx-build docs site"""

import pystan2dsd

project = "pystan2dsd"
release = pystan2dsd.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
highlight_language = "none"
default_role = "code"
napoleon_google_docstring = False
autodoc_default_options = {"members": True, "no-value": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
html_theme = "furo"
html_show_copyright = False
