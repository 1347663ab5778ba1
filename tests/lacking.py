"""What a machine may lack. A test that needs it is skipped, or fails where CI is set."""

import os

import pytest


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"this needs {what}")
    pytest.skip(f"this needs {what}", allow_module_level=True)


def pytorch():
    """Return the module `torch`. `make test` does without it, and `make test-all` installs it."""
    return pytest.importorskip("torch", reason="this needs PyTorch: see docs/install.md")
