"""The JSON in which pgmpy saves a linear-Gaussian network. It is only read."""
