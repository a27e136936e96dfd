"""Every export against `predict`, in its real runtime."""

from typing import get_args

import pytest
import runtimes
from export_cases import CASES, case

from netwright import InputError
from netwright.export import formats
from netwright.export.plan import Plan
from netwright.export.workbook import book
from netwright.model.steps import FUNCTIONS, Function, Step

RUNNERS = [runtimes.python, runtimes.javascript, runtimes.matlab, runtimes.onnx_runtime, runtimes.c, runtimes.equation]


def test_the_cases_hold_every_kind_of_step():
    steps = [step for name in CASES for step in case(name).estimator.model_.program.steps]
    assert {type(step) for step in steps} == set(get_args(Step))
    assert {step.name for step in steps if isinstance(step, Function)} == set(FUNCTIONS)
    assert set(FUNCTIONS) <= {kind for name in CASES for kind in Plan(case(name).estimator.model_).kinds}


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.__name__)
@pytest.mark.parametrize("name", CASES)
def test_an_export_gives_the_models_answers(name, runner, tmp_path, monkeypatch):
    monkeypatch.setitem(formats.MOST_WEIGHTS, "equation", 100_000)  # so that curves and committees are printed too
    own = case(name)
    own.check(runner(own.estimator, own.rows, tmp_path))


def test_workbooks_give_the_models_answers_after_their_inputs_change(tmp_path, monkeypatch):
    monkeypatch.setattr(book, "_MOST_ROWS", 21)
    paths = [tmp_path / f"{name}.xlsx" for name in CASES]
    for name, path in zip(CASES, paths, strict=True):
        runtimes.fill_workbook(case(name).estimator, case(name).rows, path)
    for name, sheet in zip(CASES, runtimes.recalculated(paths, tmp_path), strict=True):
        case(name).check(runtimes.workbook_columns(case(name).estimator, sheet, len(case(name).rows)))


@pytest.mark.parametrize("name", CASES)
def test_fixed_point_stays_close_or_is_refused_by_name(name, tmp_path):
    own = case(name)
    if "standardise" in Plan(own.estimator.model_).kinds:
        with pytest.raises(InputError, match="Fixed point cannot standardise"):
            own.estimator.export(tmp_path / "net.c", fixed=True)
        assert not list(tmp_path.iterdir())
    else:
        own.check(runtimes.c(own.estimator, own.rows, tmp_path, fixed=True), 1e-2)
