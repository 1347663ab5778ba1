"""The checker of compiled formulas: a bound from the weights, guided by an untrusted witness."""
