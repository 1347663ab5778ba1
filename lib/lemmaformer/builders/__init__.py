"""From a user's formula or table to weights: `approximate`, `memorize` and `fit`."""
