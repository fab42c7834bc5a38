"""The parts of `EntityTagger`."""
