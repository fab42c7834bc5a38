"""Training a linear-chain conditional random field. `training.train` is the way in."""
