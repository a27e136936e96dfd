"""`--cluster`: joblib's context for a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from netwright.errors import InputError, needing_extra

_PATIENCE = 10  # seconds


@contextmanager
def on_cluster(address: str | None, jobs: int) -> Iterator[None]:
    if address is None:
        yield
        return
    if jobs != -1:
        raise InputError("--jobs has no effect with --cluster, where every worker is used. Leave it out.")
    with needing_extra("cluster"):
        from distributed import Client
    try:
        client = Client(address or "?", timeout=_PATIENCE)
    except (OSError, ValueError, AssertionError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give the address that `dask scheduler` prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise InputError(f"The cluster at {address} has no worker. Start one with: dask worker {address}") from None
        with parallel_config("dask", client=client):
            yield
