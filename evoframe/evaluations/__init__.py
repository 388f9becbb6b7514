"""The record of a search: its evaluations, their Pareto front, its history and its summary."""
