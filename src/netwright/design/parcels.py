"""Tasks for other processes. On a Dask cluster, their large arrays go to each worker once, ahead of them.

The arrays travel as worker plugins. Scattered data would be thinned to one copy between stages, and lost with the
worker that held it; a plugin stays, and the scheduler gives it to any worker that joins later.
"""

import hashlib
import io
import pickle
import secrets
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from cloudpickle import Pickler

from netwright import __version__
from netwright.control import Control
from netwright.errors import InputError
from netwright.threads import one_blas_thread

_LARGE = 32_768  # bytes
_THE_CONTROL = "control"

_received: dict[str, np.ndarray] = {}


class Shipment:
    """The arrays that one fit has sent. They leave the cluster when its control is closed."""

    def __init__(self, client: Any) -> None:
        versions = client.run(_version, on_error="return").values()
        if any(own != __version__ and not isinstance(own, OSError) for own in versions):
            raise InputError(f"A worker of the cluster lacks Netwright {__version__}. Install that on each of them.")
        self._client, self._prefix, self._sent = client, f"netwright-{secrets.token_hex(6)}-", list[str]()
        self._known: dict[int, tuple[weakref.ref[np.ndarray], str]] = {}
        self.close = weakref.finalize(self, _withdraw, client, self._sent)

    @classmethod
    def of(cls, control: Control, client: Any) -> Shipment:
        if control.shipment is None:
            control.shipment = cls(client)
        assert isinstance(control.shipment, cls)
        return control.shipment

    def name_of(self, array: np.ndarray) -> str:
        """By its content, since equal arrays are made again and again. A new one is sent."""
        if (known := self._known.get(id(array))) and known[0]() is array:
            return known[1]
        digest = hashlib.sha256(f"{array.dtype}{array.shape}{array.flags.c_contiguous}".encode())
        digest.update(np.ascontiguousarray(array).data)
        name = self._prefix + digest.hexdigest()[:32]
        if name not in self._sent:
            self._sent.append(name)
            _keep(name, array)  # with one worker thread, joblib runs the tasks here
            with suppress(OSError):  # a worker died meanwhile; the scheduler and the others have it
                self._client.register_plugin(_plugin(name, array), name=name)
        self._known[id(array)] = weakref.ref(array), name
        return name


def _version() -> str:
    return __version__


def _keep(name: str, array: np.ndarray | None) -> None:
    if array is None:
        _received.pop(name, None)
    else:
        _received[name] = array


def _plugin(name: str, array: np.ndarray) -> Any:
    from distributed import WorkerPlugin

    class Rows(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            _keep(name, array)

        def teardown(self, worker: Any) -> None:
            _keep(name, None)

    return Rows()


def _withdraw(client: Any, names: list[str]) -> None:
    for name in names:
        _keep(name, None)
        if client.status == "running" and not client.asynchronous:
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(name)


@dataclass(frozen=True, repr=False)
class Parcel:
    """A task as bytes, which joblib neither scatters nor turns into arrays that kernels may not write to."""

    content: bytes

    @classmethod
    def of(cls, task: Any, control: Control, shipment: Shipment | None) -> Parcel:
        class Packer(Pickler):
            def persistent_id(self, item: Any) -> str | None:
                if shipment and type(item) is np.ndarray and item.nbytes >= _LARGE and item.dtype.kind in "biuf":
                    return shipment.name_of(item)
                return _THE_CONTROL if item is control else None

        Packer(content := io.BytesIO()).dump(task)
        return cls(content.getvalue())

    def __call__(self, deadline: float | None, interrupted: bool) -> Any:
        control = Control(None, deadline, interrupted)

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Any:
                return control if name == _THE_CONTROL else _received[name]

        task = Unpacker(io.BytesIO(self.content)).load()
        with one_blas_thread():
            return result_of(task)


def result_of(task: Any) -> Any:
    """Run one of joblib's delayed tasks."""
    function, arguments, options = task
    return function(*arguments, **options)
