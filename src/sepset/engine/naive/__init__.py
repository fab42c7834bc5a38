"""Kernels for naive Bayes. Classes lie side by side in the lanes of a vector."""
