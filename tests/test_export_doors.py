"""Exports as users meet them: the command, the refusals, names, small chips and the look of a workbook."""

import re
import runpy
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest
import runtimes
from export_cases import CLASSES, LEVELS, NAMES, case, case_for

from netwright import InputError, NetRegressor
from netwright.export.source_text import identifiers
from netwright.export.workbook import book, working
from netwright.model.layers import with_layers

FILES = ["m.c", "m.onnx", "m.xlsx", "m.py", "m.m", "m.js", "m.txt"]


@pytest.fixture(autouse=True)
def short_workbooks(monkeypatch):
    monkeypatch.setattr(book, "_MOST_ROWS", 21)


@pytest.fixture
def saved(tmp_path):
    case("compact").estimator.save(tmp_path / "model")
    return tmp_path / "model"


def test_the_command_writes_what_python_writes(cli, saved, tmp_path):
    (tmp_path / "own").mkdir()
    for name, to in zip(FILES, ["c", "onnx", "xlsx", "python", "matlab", "javascript", "equation"], strict=True):
        done = cli("export", saved, "--to", to, "--out", tmp_path / name)
        assert done.returncode == 0
        assert done.stdout == f"{case('compact').estimator.export(tmp_path / 'own' / name)}\n"
        assert to == "xlsx" or (tmp_path / name).read_bytes() == (tmp_path / "own" / name).read_bytes()
        assert cli("export", saved, "--out", tmp_path / name).returncode == 0  # it replaces its own
    assert {"m.h", "m.tex"} < {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m.c", "--to", "fortran"], "no format 'fortran'"),
        (["m.dat"], "does not tell the format"),
        (["m.py", "--to", "c"], "another format than c"),
        (["m.csv", "--to", "xlsx"], "End it with .xlsx"),
        (["math.c"], "would hide"),
        (["array.py"], "would hide"),
        (["tanh.m"], "would hide"),
        (["m.py", "--fixed"], "fixed has no effect"),
        (["m.c", "--prefix", "2 x"], "no name in C"),
        (["my-model.m"], "MATLAB cannot call"),
        (["model", "--to", "c", "--overwrite"], "one of this command's inputs"),
        (["missing/m.c"], "There is no folder"),
        ([".", "--to", "c"], "is a folder"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message, cli, saved, tmp_path):
    done = cli("export", saved, "--out", tmp_path / arguments[0], *arguments[1:])
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert list(tmp_path.iterdir()) == [saved]


def test_the_users_own_files_are_kept(cli, saved, tmp_path):
    (tmp_path / "paper.tex").write_text("mine")
    with pytest.raises(InputError, match=r"paper\.tex exists"):
        case("compact").estimator.export(tmp_path / "paper.txt")
    cli("export", saved, "--out", tmp_path / "m.c")
    with (tmp_path / "m.c").open("a") as file:
        file.write("int mine;")
    assert "--overwrite" in cli("export", saved, "--out", tmp_path / "m.c").stderr
    cli("export", saved, "--out", tmp_path / "m.xlsx")
    runtimes.fill_workbook(case("compact").estimator, case("compact").rows, tmp_path / "m.xlsx")
    assert "--overwrite" in cli("export", saved, "--out", tmp_path / "m.xlsx").stderr
    assert ((tmp_path / "paper.tex").read_text(), (tmp_path / "paper.txt").exists()) == ("mine", False)
    assert cli("export", saved, "--out", tmp_path / "paper.txt", "--overwrite").returncode == 0


@pytest.mark.parametrize(("name", "hidden"), [("m.xlsx", (320, 320)), ("m.txt", (50, 50))])
def test_a_model_too_large_to_read_is_refused(name, hidden, mixed, tmp_path):
    with pytest.raises(InputError, match="--goal compact"):
        NetRegressor(hidden=hidden, max_epochs=1).fit(*mixed).export(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_workbook_wider_than_a_sheet_goes_on_to_the_next(tmp_path, monkeypatch):
    for module in (book, working):
        monkeypatch.setattr(module, "COLUMNS", 19)
    own, path = case("awkward_names"), tmp_path / "wide.xlsx"
    runtimes.fill_workbook(own.estimator, own.rows, path)
    assert "Working2" in openpyxl.load_workbook(path).sheetnames
    own.check(runtimes.workbook_columns(own.estimator, runtimes.recalculated([path], tmp_path)[0], len(own.rows)))


def test_a_workbook_keeps_text_as_text_and_shows_its_answers_before_any_calculation(tmp_path):
    estimator = case("awkward_names").estimator
    estimator.export(tmp_path / "m.xlsx")
    formulas, shown = (openpyxl.load_workbook(tmp_path / "m.xlsx", data_only=own) for own in (False, True))
    texts = {cell.value for sheet in formulas for row in sheet.iter_rows() for cell in row if cell.data_type == "s"}
    assert {*NAMES, *LEVELS, *CLASSES} <= texts
    assert not any(cell.data_type == "f" for name in ("Weights", "Lists") for row in formulas[name] for cell in row)
    (choices,) = formulas["Predict"].data_validations.dataValidation
    assert sorted(row[0].value for row in formulas["Lists"][choices.formula1.split("!")[1]]) == sorted(LEVELS)
    example = [cell.value for cell in shown["Predict"][6]]
    row = pd.DataFrame([example[: len(NAMES)]], columns=NAMES)
    assert example[len(NAMES) + 1] == estimator.predict(row)[0]
    np.testing.assert_allclose(example[len(NAMES) + 2 :][:5], estimator.predict_proba(row)[0])


def test_cells_as_people_type_them_give_the_answers_of_predict(tmp_path):
    own = case("dates_and_codes")
    usual = own.rows[0]
    changes = [
        {"alloy": " Steel\u00a0"},
        {"alloy": "#N/A"},
        {"gear": 2},
        {"gear": "2.0"},
        {"echo": "n/a"},
        {"echo": " "},
    ]
    changes += [{"alloy": "steel."}, {"echo": "#N/A"}, {"echo": "1800.5"}, {"mass": "3e-3"}]
    typed = type(own)(own.estimator, [usual | change for change in changes], own.spreads)
    for runner in (runtimes.python, runtimes.javascript):
        typed.check(runner(own.estimator, typed.rows, tmp_path))
    runtimes.fill_workbook(own.estimator, [*typed.rows, usual | {"echo": "about 3"}], tmp_path / "m.xlsx")
    columns = runtimes.workbook_columns(own.estimator, runtimes.recalculated([tmp_path / "m.xlsx"], tmp_path)[0], 12)
    typed.check({name: cells[:10] for name, cells in columns.items()})
    assert columns["predicted_wear"][10:] == ["#N/A", None]
    categories = type(own)(own.estimator, [*typed.rows[:5], *typed.rows[6:8]], own.spreads)
    categories.check(runtimes.matlab(own.estimator, categories.rows, tmp_path))


def test_the_python_export_takes_dates_and_names_a_bad_cell(tmp_path):
    own = case("dates_and_codes")
    own.estimator.export(tmp_path / "m.py")
    predict, row = runpy.run_path(str(tmp_path / "m.py"))["predict"], own.rows[0] | {"day": 19_000, "clock": 0.25}
    for day, clock in [(date(2022, 1, 8), time(6)), ("2022-01-08", "06:00"), (datetime(2022, 1, 8), "0.25")]:
        assert predict(row | {"day": day, "clock": clock}) == predict(row)
    for name, bad in [("mass", "<0.01"), ("mass", float("inf")), ("day", "20220108"), ("day", "2022-02-30")]:
        with pytest.raises(ValueError, match=f"'{name}' is .* Give a"):
            predict(row | {name: bad})
    with pytest.raises(ValueError, match="has no 'mass'"):
        predict({})


def test_three_c_exports_link_into_one_program(tmp_path):
    cases = {"first": case("awkward_names"), "second": case("committee"), "third": case("awkward_names")}
    calls = {p: runtimes.c_calls(own.estimator, own.rows, tmp_path, p, p == "third") for p, own in cases.items()}
    for (prefix, own), lines in zip(cases.items(), runtimes.c_output(calls, tmp_path), strict=True):
        own.check(runtimes.c_columns(own.estimator, lines), 1e-2 if prefix == "third" else 1e-5)
    symbols = runtimes.run("nm", "first.o", "third.o", folder=tmp_path)
    assert not re.search(r" [bBC] |alloc", symbols)


def test_the_self_test_notices_a_changed_weight(tmp_path):
    case("compact").estimator.export(tmp_path / "net.c")
    source = (tmp_path / "net.c").read_text()
    (tmp_path / "net.c").write_text(re.sub(r"(float net_layer_\d+\[\] = \{\s+)", r"\g<1>0.5f + ", source, count=1))
    runtimes.run("gcc", "-DNET_MAIN", "net.c", "-lm", "-o", "main", folder=tmp_path)
    with pytest.raises(AssertionError, match="FAILED"):
        runtimes.run(tmp_path / "main", folder=tmp_path)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("name", ["compact", "five_classes", "format-2-spectra"])
def test_a_compact_model_links_for_a_cortex_m0_at_the_stated_size(name, fixed, tmp_path):
    summary = str(case(name).estimator.export(tmp_path / "net.c", fixed=fixed))
    size, symbols = runtimes.cortex_m0_sizes(tmp_path, "net")
    assert int(re.search(r"Flash: about ([\d,]+)", summary)[1].replace(",", "")) == pytest.approx(size, rel=0.15)
    assert bool(re.search("__aeabi_[df]", symbols)) != fixed


def test_the_loss_of_fixed_point_is_measured_on_the_given_rows(mixed, tmp_path):
    x, y = mixed
    estimator = NetRegressor(hidden=(6,)).fit(x[::2], y[::2])
    summary = str(estimator.export(tmp_path / "net.c", fixed=True, test=(x[1::2], y[1::2])))
    rows = x[1::2].astype(object).where(x[1::2].notna(), None).to_dict("records")
    errors = runtimes.c(estimator, rows, tmp_path, fixed=True)["predicted_wear"], estimator.predict(x[1::2])
    fixed, floating = (np.sqrt(np.mean((own - y[1::2]) ** 2)) for own in errors)
    assert f"RMSE is {fixed:.6g}, against {floating:.6g}" in summary
    assert fixed < 1.01 * floating


def test_a_small_signal_on_a_large_value_survives_training():
    x = pd.DataFrame({"x": 1e7 + np.linspace(0.02, 0.98, 50)})
    np.testing.assert_allclose(case("single_precision").estimator.predict(x), np.sin(6 * (x.x - 1e7)), atol=0.01)


def test_large_weights_that_cancel_get_double_precision(mixed, tmp_path):
    first = np.random.default_rng(0).normal(size=(6, 1)).repeat(2, axis=1) * [0.1, 0.10001]
    weights = [(first, np.zeros(2)), (np.array([[1e4], [-1e4]]), np.zeros(1))]
    estimator = NetRegressor(hidden=(2,), max_epochs=1).fit(*mixed)
    own = case_for(estimator._adopt(with_layers(estimator.model_, weights)))
    own.check(runtimes.c(own.estimator, own.rows, tmp_path))
    own.check(runtimes.onnx_runtime(own.estimator, own.rows, tmp_path))


def test_identifiers_are_distinct_and_keep_a_sign():
    names = ["A b", "a_b", "-1", "1", "<0", "钢", "int", "Größe"]
    wanted = ["a_b_1", "a_b", "minus_1", "x_1", "lt_0", "x6", "int_7", "grosse"]
    assert identifiers(names, "x", {"int"}) == wanted
