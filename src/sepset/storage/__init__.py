"""Fits in `.sepset` files."""
