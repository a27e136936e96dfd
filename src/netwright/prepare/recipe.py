"""The user's choices of preparation, checked, and under the table's own names."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SCALINGS = ("zscore", "robust", "minmax", "symmetric", "sigmoid", "none")
TRANSFORMS = ("log", "sqrt", "cbrt", "auto", "none")
OUTPUT_CODINGS = {"0/1": (0.0, 1.0), "-1/1": (-1.0, 1.0), "0.1/0.9": (0.1, 0.9)}
BALANCES = ("weights", "oversample", "undersample")


@dataclass(frozen=True)
class Recipe:
    """A column that is not named is left to the estimator. `components` is a count, or a share of the variance."""

    scalings: Mapping[str, str] = field(default_factory=dict)
    transforms: Mapping[str, str] = field(default_factory=dict)
    target_scalings: Mapping[str, str] = field(default_factory=dict)
    target_transforms: Mapping[str, str] = field(default_factory=dict)
    output_coding: str = "0/1"
    drop_correlated: float | None = None
    components: float | None = None
    test_inputs: bool = False
    balance: str | None = None
    subsample: int | None = None
    keep_constant: bool = False  # columns that never vary in these rows


PLAIN = Recipe()
