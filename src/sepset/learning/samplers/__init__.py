"""Samplers over flat log densities. They know nothing of models."""
