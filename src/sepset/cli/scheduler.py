"""`--scheduler`: a command's table of cases, read by the workers of a Dask cluster."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sepset.atomic import expanded
from sepset.cli.printing import notify
from sepset.errors import SepsetError
from sepset.extras import import_extra

if TYPE_CHECKING:
    from sepset.data.folder import Folder

Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers read the Parquet."
    ),
]

_PARTITION_ROWS = 2**20
_CONNECT_SECONDS = 3


@contextmanager
def table_at(path: Path, scheduler: str | None) -> Iterator[Any]:
    """The path itself, or with a scheduler its partitions on that cluster."""
    if scheduler is None:
        yield path
        return
    parts = _partitions(expanded(path))
    with _connected(scheduler) as client:
        from sepset.cluster.tables import of_folders

        _check_workers(client, parts[0].parts[0].path)
        try:
            yield of_folders(parts)
        except SepsetError as error:
            if error.partition is not None:
                (own,) = parts[error.partition].parts
                start = f" from its row {own.start:,}" if own.start else ""
                error.args = (f"{error} (partition {error.partition} is {own.name}{start})",)
            raise


def _partitions(path: Path) -> "list[Folder]":
    from sepset.data.files import is_parquet
    from sepset.data.folder import open_folder

    path.stat()
    if not is_parquet(path):
        complaint = f"it needs a Parquet file or a folder of them, and {path} is neither"
        raise typer.BadParameter(complaint, param_hint="--scheduler")
    return open_folder(path).divided(_PARTITION_ROWS)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        _greet(address)
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except Exception as error:  # Whatever else listens there can fail in any way.
        raise SepsetError(
            f"no Dask scheduler answers at {address!r} ({str(error) or type(error).__name__}); "
            "`dask scheduler` prints its address, such as tcp://127.0.0.1:8786"
        ) from None
    with _unlogged(), client:
        try:
            yield client
        except distributed.KilledWorker:
            raise SepsetError(
                "several workers died on the same task, most likely for want of memory; give them "
                "more, or lower --memory"
            ) from None
        except (CancelledError, distributed.comm.CommClosedError) as error:
            reason = getattr(error, "reason", None) or error
            raise SepsetError(f"the scheduler at {address} gave up the work ({reason})") from None


@contextmanager
def _unlogged() -> Iterator[None]:
    """A client that loses its scheduler logs a traceback, and then raises the same fault."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


def _greet(address: str) -> None:
    """A client would wait for ever on a port that is open but silent."""
    import asyncio

    from distributed import Security, rpc

    async def identity() -> Any:
        security = Security().get_connection_args("client")
        async with rpc(address, connection_args=security) as peer:
            return await peer.identity()

    if not address.strip():
        raise ValueError("the address is empty")
    if (kind := asyncio.run(asyncio.wait_for(identity(), _CONNECT_SECONDS))["type"]) != "Scheduler":
        raise ValueError(f"that is a {kind}")


def _check_workers(client: Any, path: Path) -> None:
    """The checks are the standard library's, since a worker may lack sepset."""
    from importlib.metadata import PackageNotFoundError, version

    if not client.nthreads():
        notify("waiting for a worker to join the scheduler")
        client.wait_for_workers(1)
    ours = version("sepset")
    for worker, theirs in client.run(version, "sepset", on_error="return").items():
        if isinstance(theirs, PackageNotFoundError) or (isinstance(theirs, str) and theirs != ours):
            raise SepsetError(f"the worker {worker} needs sepset {ours}, as this machine has")
    for worker, found in client.run(os.path.exists, str(path), on_error="ignore").items():
        if not found:
            raise SepsetError(f"the worker {worker} cannot see {path}; use a shared file system")
