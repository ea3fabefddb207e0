"""Whether new rows are like the training rows, and whether the promises hold on them."""
