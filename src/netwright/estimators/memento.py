"""What an estimator keeps in memory of its last fit, so that a report describes that fit and no other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright.errors import InputError
from netwright.tables.dataset import Dataset

_WATCHED_COLUMNS, _WATCHED_ROWS = 20, 50


@dataclass(frozen=True, eq=False)
class Memento:
    """The rows may share memory with the user's arrays. A copy would double it, so a sample is watched instead."""

    options: dict[str, Any]
    training: Dataset | None
    sample: bytes

    @classmethod
    def of(cls, estimator: object, training: Dataset | None) -> Memento:
        options = {name: value for name, value in vars(estimator).items() if name == name.strip("_")}
        return cls(options, training, _sample(training) if training else b"")

    def estimator[Fitted](self, now: Fitted) -> Fitted:
        """Unfitted, with the options of that time."""
        return type(now)(**{name: self.options[name] for name in now.get_params(deep=False)})  # type: ignore[attr-defined]

    def rows(self) -> Dataset | None:
        if self.training and _sample(self.training) != self.sample:
            raise InputError(
                "The training rows have been changed since the fit. Give them again, with train= or rows=."
            )
        return self.training


def _sample(data: Dataset) -> bytes:
    columns = (data.y, *data.table.columns[:: len(data.table.columns) // _WATCHED_COLUMNS + 1])
    return b"".join(own[:: len(own) // _WATCHED_ROWS + 1].tobytes() for own in columns if isinstance(own, np.ndarray))
