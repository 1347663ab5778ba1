"""A formula, rewritten as a short list of parts that a network can hold. No weights are made here.

The formula compiler and its checker both stand on this package. Every rewrite is an identity on
the formula's box, wherever the formula is defined, and its side conditions are proved from
rigorous ranges. A `Strategy` only chooses among such rewrites, so no strategy gives a wrong graph.

    terms        a normal form: sums, products and calls, with equal terms shared
    reading      from an expression to a term
    reductions   sums over tokens, as attention heads
    cores        which terms are functions of one other term
    spans        rigorous ranges of terms
    identities   logarithms, reflections and clamps
    lowering     from terms to the parts of `graph`
    witness      what a weight file says of where those parts are
"""
