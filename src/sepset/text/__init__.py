"""Words, their features and entity tags. It knows nothing of models."""
