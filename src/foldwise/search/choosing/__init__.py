"""What is tried, how it races, and what is chosen."""
