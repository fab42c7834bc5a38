"""Weighted mini-buckets (Liu and Ihler, 2011): bounds, samples and good assignments.

Elimination splits any bucket whose table would be too large, and sums its variable out of each
piece on its own. Work is counted in rough nanoseconds and never timed, so a seed fixes a result.
"""
