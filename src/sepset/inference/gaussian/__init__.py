"""Closed-form answers from networks of tables and linear-Gaussian nodes."""
