"""scikit-learn's model selection names, on foldwise's engine."""
