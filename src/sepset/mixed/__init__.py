"""The public classes for networks with continuous variables, inputs or parameters."""
