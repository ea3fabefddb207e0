"""One module for each part of the lesson. Its `blocks()` runs the experiments and lays them out."""
