"""What a directed model's structure says about many rows that share their parameters."""
