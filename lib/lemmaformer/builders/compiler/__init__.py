"""The formula compiler: each part of a formula becomes a small gadget.

    compiler     tries strategies, and has the checker bound the cheapest network
    budget       shares the error out by sensitivity
    curves       the cheapest gadget for a function of one input, from `lines` and `chebyshev`
    squares      squares by folding
    assembly     from gadgets to neurons, and the witness
    layout       from neurons to layers

The gadgets are fitted to samples. Every bound comes from `certify.compiled`, which reads the
finished weights.
"""
