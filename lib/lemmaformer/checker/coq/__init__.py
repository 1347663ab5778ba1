"""A compiled network and its error bound, as a theorem that Coq checks.

What the theorem says is printed by `verbatim`, `statement` and `weights`, which are trusted.
Its proof is written by the package `proving`, which is not: Coq checks all of it.
"""
