"""How the rows are split: into outer folds that score a choice, and inner folds that make it."""
