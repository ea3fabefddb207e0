"""From a table to the rows and columns that a study may use, and the test rows that it may not."""
