"""Running the notebooks, and reporting their verdicts."""
