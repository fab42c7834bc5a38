"""From raw text to counts of words."""
