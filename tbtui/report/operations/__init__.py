"""Collectives, sparse routines and HPCG, as tables and as rows."""
