"""Answers from continuous and mixed models."""
