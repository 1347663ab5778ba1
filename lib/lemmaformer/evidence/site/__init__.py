"""The static site of a run: pages written as MyST Markdown, and built by Sphinx."""
