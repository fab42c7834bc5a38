from cli.conftest import sepset  # noqa: F401
