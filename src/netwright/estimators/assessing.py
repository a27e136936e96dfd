"""The honest score of an estimator, from Python."""

from typing import Any

from netwright.assess.assessment import Assessment, assess_procedure, outer_splits
from netwright.design.suspicions import suspicions
from netwright.errors import InputError
from netwright.estimators.base import Estimator
from netwright.estimators.options import generator, workers
from netwright.notes import warn_of
from netwright.prepare.inputs import InputCoder
from netwright.tables.dataset import check_learnable, rare_class_notes
from netwright.tables.schema import learn_schema


def assess_estimator(
    estimator: Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    times: Any = None,
    subsets: Any = None,
) -> Assessment:
    """Score all that `estimator.fit` does, on rows that played no part in it, beside three baselines.

    The arguments are those of `AutoRegressor.fit`, and the estimator stays as it is. Print the result, or read its
    `test`, `uncertainty`, `baseline_scores` and `findings`. A time limit is for the whole call.
    """
    if not isinstance(estimator, Estimator):
        raise InputError(f"{estimator!r} is not one of Netwright's estimators. Pass one, such as AutoRegressor().")
    with estimator.running() as control:
        data = estimator.settled(estimator.dataset(X, y, sample_weight, groups, times, subsets))
        check_learnable(data)
        options = estimator.get_params()
        rng, n_jobs = generator(options["random_state"]), workers(options.get("n_jobs"))
        assessment = assess_procedure(estimator.design, data, outer_splits(data, rng), rng, control, n_jobs)
    if assessment is None:
        raise KeyboardInterrupt
    schema, notes = learn_schema(data.table)
    raw = schema.encode(data.table)
    warn_of([*data.notes, *rare_class_notes(data), *notes, *suspicions(data, schema, raw, InputCoder(schema, raw))], 3)
    return assessment
