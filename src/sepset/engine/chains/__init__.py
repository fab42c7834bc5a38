"""Exact answers for many linear chains that share one table of transitions."""
