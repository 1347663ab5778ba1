"""Values of a function of one input, to which gadgets are fitted. They bound nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.sampling import in_balls, in_floats


@dataclass(frozen=True)
class Sampled:
    function: Expression

    def floats(self, x: Any) -> Any:
        """The values at an array. Where floats overflow on the way, Arb takes over."""
        y = in_floats(self.function, [x])
        for place in map(tuple, np.argwhere(~np.isfinite(y))):
            y[place] = float(self.exactly(arb(float(x[place]))))
        return y

    def exactly(self, x: arb) -> arb:
        return in_balls(self.function, [x]).mid()
