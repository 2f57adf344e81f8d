"""The tabs of collectives, sparse routines and HPCG, which take the places of the four tabs of links."""
