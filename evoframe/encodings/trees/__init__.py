"""Genetic programming, over DEAP's primitive sets."""
