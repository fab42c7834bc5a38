"""Statistics for tests of conditional independence."""
