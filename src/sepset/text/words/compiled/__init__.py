"""The kernels that split text and look terms up."""
