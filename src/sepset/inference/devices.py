"""The devices that can answer a table's rows."""

from importlib.util import find_spec
from typing import Literal, TypeAlias

from sepset.errors import DataError, SepsetError
from sepset.extras import missing_extra

Device: TypeAlias = Literal["cpu", "cuda"]


def check_device(device: Device) -> None:
    if device not in ("cpu", "cuda"):
        raise DataError(f"device must be 'cpu' or 'cuda', not {device!r}")
    if device == "cpu":
        return
    if find_spec("numba_cuda") is None:
        raise missing_extra("numba_cuda", "cuda", "device 'cuda'")
    from numba import cuda

    if not cuda.is_available():
        raise SepsetError(
            "device 'cuda' needs an NVIDIA GPU with a driver and NVVM for CUDA 13; none was found"
        )
