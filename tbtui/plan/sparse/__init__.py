"""Sparse routines: their operation counts, and what a plan must know of a matrix."""
