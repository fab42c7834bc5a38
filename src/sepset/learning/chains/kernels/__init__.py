"""The compiled loops of training and scoring."""
