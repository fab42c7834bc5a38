"""Approximate answers by name, for models too dense to answer exactly."""
