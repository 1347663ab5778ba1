"""`certify`'s question, put to Marabou (Wu et al., 2024) with its default options.

Marabou has constraints for ReLU, products and softmax, but no sine. So the target comes as a second
network, of ReLUs alone. Both are unrolled first, which merges their linear maps.
"""

import os

from gmpy2 import mpq
from maraboupy import MarabouCore as core

from lemmaformer import Transformer
from lemmaformer.checker.certify import unroll
from lemmaformer.checker.certify.circuit import Abs, Circuit, Relu, Share, Times
from lemmaformer.network.forms import CONSTANT, Form, combine


class _Query:
    """Constraints on numbered variables, of which the first are the unit cube's axes."""

    def __init__(self, dimension: int) -> None:
        self.query, self.dimension, self.count = core.InputQuery(), dimension, 0
        for axis in range(dimension):
            self.query.markInputVariable(self.variable(), axis)
            self.query.setLowerBound(axis, 0)
            self.query.setUpperBound(axis, 1)

    def variable(self) -> int:
        self.count += 1
        self.query.setNumberOfVariables(self.count)
        return self.count - 1

    def linear(self, form: Form, names: dict[int, int]) -> int:
        result, equation = self.variable(), core.Equation()
        for name in form.keys() - {CONSTANT}:
            equation.addAddend(float(form[name]), names[name])
        equation.addAddend(-1, result)
        equation.setScalar(-float(form.get(CONSTANT, 0)))
        self.query.addEquation(equation)
        return result

    def circuit(self, circuit: Circuit) -> int:
        names = {axis: axis for axis in range(self.dimension)}
        for name, node in circuit.nodes.items():
            forms = _logits(node) if isinstance(node, Share) else node.forms
            operands = [self.linear(form, names) for form in forms]
            result = names[name] = self.variable()
            match node:
                case Relu():
                    core.addReluConstraint(self.query, *operands, result)
                case Abs():
                    core.addAbsConstraint(self.query, *operands, result)
                case Times():
                    core.addBilinearConstraint(self.query, *operands, result)
                case Share():
                    others = [self.variable() for _ in node.forms]
                    core.addSoftmaxConstraint(self.query, operands, [result, *others])
        return self.linear(circuit.output, names)


def _logits(share: Share) -> list[Form]:
    """0 and the leads, all shifted alike: Marabou fails on a softmax with a constant input."""
    return [combine([(1, form), (mpq(-1, 2), share.forms[0])]) for form in ({}, *share.forms)]


def ask(network: Transformer, target: Transformer, eps: float) -> tuple[str, list[float]]:
    """Marabou's answer to "does some entry differ by eps?", and for "sat" its point."""
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    dimension, options, answer = network.inputs * network.tokens, core.Options(), "unsat"
    for circuits in zip(unroll(network), unroll(target), strict=True):
        for sign in 1, -1:
            asked = _Query(dimension)
            outputs = dict(enumerate(map(asked.circuit, circuits)))
            difference = asked.linear({0: sign, 1: -sign}, outputs)
            asked.query.markOutputVariable(difference, 0)
            asked.query.setLowerBound(difference, eps)
            word, values, _ = core.solve(asked.query, options)
            if word == "sat":
                return word, [values[axis] for axis in range(dimension)]
            answer = answer if word == "unsat" else word
    return answer, []
