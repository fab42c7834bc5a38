"""A user's own NumPyro model function as a network, and the draws of their run."""
