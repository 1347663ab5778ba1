"""Regression: piecewise-polynomial least squares, compiled to Transformer weights."""

from lemmaformer.builders.regression.estimator import TOLERANCE
from lemmaformer.builders.regression.fitting import Fit, fit
from lemmaformer.builders.regression.rates import Experiment, curves, target

__all__ = ["TOLERANCE", "Experiment", "Fit", "curves", "fit", "target"]
