"""The kernel that reads feature dicts in place."""
