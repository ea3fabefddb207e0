"""One command for every figure in the docs: `python -m benchmarks.<name>`."""
