"""Builders: each returns the exact weights of one construction, ready to compose and to run.

>>> from lemmaformer.evaluate import forward
>>> from lemmaformer.network import compose
>>> rounded_product = compose(product(1e-6), staircase(10, 0.01))
>>> print(*forward(flatten(rounded_product, tokens=2), [[0.9, 0.5]])[0])
2/5 2/5
"""

import lazy_loader

# The public names are in `__init__.pyi`. The paper's constructions import sympy only when used.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("compact", "minimax")]
