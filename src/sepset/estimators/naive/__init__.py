"""Naive Bayes. Each family has a file, with its estimator and the likelihood that it fits."""
