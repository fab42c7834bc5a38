"""Adding up the weights of tokens' attributes. Kernels are cached by folder."""
