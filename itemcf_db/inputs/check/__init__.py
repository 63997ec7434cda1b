"""What the values mean, and what is wrong with a row."""
