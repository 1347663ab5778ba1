"""Claims about a statement, and the provers that decide them."""

import lazy_loader

# The public names are in `__init__.pyi`. Running notebooks needs neither sympy nor z3.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
