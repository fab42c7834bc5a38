"""Exact answers whose plans are slow, or too large for memory.

A slow plan repays a longer search (`annealing`). A large one is cut into slices, each of which
holds a few variables at one combination of their states (`planning`). All the slices follow one
tree (`slices`), and their answers are summed (`sums`).
"""
