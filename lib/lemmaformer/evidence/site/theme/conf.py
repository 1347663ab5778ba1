"""Sphinx's settings for the site."""

from pathlib import Path

project = html_title = Path(__file__).with_name("title.txt").read_text("utf-8")
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",
    "lemmaformer.evidence.site.extension",
]
exclude_patterns = ["extra"]
myst_enable_extensions = ["dollarmath", "amsmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
smartquotes = False
nb_execution_mode = "off"
nb_merge_streams = True
# Without `noundefined`, an unknown command is an error that the tests can see.
mathjax3_config = {"tex": {"packages": {"[-]": ["noundefined"]}}}
html_theme = "furo"
html_static_path = ["site.css", "site.js", "works.js"]
html_css_files = ["site.css"]
html_js_files = ["site.js", "works.js"]
html_extra_path = ["extra"]
html_copy_source = False
html_show_copyright = False
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
# A summary is fetched from its page, which a browser refuses from file://.
html_show_search_summary = False
highlight_language = "none"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
