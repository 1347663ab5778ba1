"""What "Proved" trusts: the meaning of a formula, and bounds that are read off the weights.

Nothing here imports a builder.
"""
