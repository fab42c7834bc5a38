"""The diagnosis page, and the JSON API behind it."""
