"""From a function on the unit cube to Transformer weights with a guaranteed error."""

from lemmaformer.builders.approximation.request import approximate

__all__ = ["approximate"]
