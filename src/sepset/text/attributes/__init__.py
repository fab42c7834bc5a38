"""Tokens' features, as python-crfsuite takes them, to numbered attributes."""
