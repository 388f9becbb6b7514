"""The problem `som`: a grid of neurons that spreads itself over the rows of a table."""
