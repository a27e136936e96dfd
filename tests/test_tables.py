"""Each column's role, in training and afterwards. The cases that other tools get wrong come first."""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat

from netwright import (
    AutoClassifier,
    AutoRegressor,
    InputError,
    NetClassifier,
    NetRegressor,
    NetwrightWarning,
    Preparation,
    inspect_table,
    load,
    read_table,
)
from netwright.files.writing import csv_pieces
from netwright.tables.frames import as_table

QUICK = ("--goal", "compact", "--sizes", 2, "--overwrite", "--out", "out")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="new.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def printed(done):
    assert done.returncode == 0, done.stderr
    return pl.read_csv(done.stdout.encode(), infer_schema=False)


def kinds(model):
    return {column.name: column.kind for column in model.model_.schema.columns}


def levels_of(cells, **options):
    x = pd.DataFrame({"c": np.resize(np.array(cells, object), 60)})
    return NetRegressor(hidden=(), max_epochs=2, **options).fit(x, np.arange(60)).model_.schema.columns[0].levels


@pytest.fixture
def trials(rng):
    frame = pd.DataFrame({"temp": rng.uniform(0, 3000, 40).round(2), "alloy": rng.choice(["Brass", "steel"], 40)})
    frame["day"] = pd.date_range("2024-01-05", periods=40, freq="4D").strftime("%d/%m/%Y")
    frame["wear"] = (frame.temp / 1000 + (frame.alloy == "steel") + rng.normal(0, 0.05, 40)).round(3)
    frame.to_csv("trials.csv", index=False)
    return frame


def test_rare_classes_train_and_are_named(rng):
    y = np.repeat(["a", "b", "c", "d"], [100, 80, 3, 1])
    x = rng.normal(size=(184, 2)) + (y == "b")[:, None] * 3
    with pytest.warns(NetwrightWarning, match="rare classes 'c', 'd'"):
        model = AutoClassifier().fit(x, y)
    assert model.predict_proba(x).shape == (184, 4)
    assert model.score(x, y) > 0.9


def test_only_a_constant_column_is_dropped(rng):
    x = pd.DataFrame({"same": 14.62, "tiny": rng.uniform(1, 2, 400) * 1e-15, "rare": (rng.random(400) < 0.05) * 7.0})
    model = AutoRegressor().fit(x, y := np.sin(x.tiny * 3e15) + x.rare / 7)
    assert list(kinds(model)) == ["tiny", "rare"]
    assert model.score(x, y) > 0.99


@pytest.mark.parametrize("role", ["number", "category", [1, 2, 3]])
def test_the_training_schema_rules(role):
    x = pd.DataFrame({"grade": [1, 2, 3] * 20})
    model = NetRegressor(preparation=Preparation(roles={"grade": role})).fit(x, x.grade**2)
    with pytest.warns(NetwrightWarning, match="typical 'grade' in row 2"):
        np.testing.assert_allclose(model.predict(pd.DataFrame({"grade": [1.0, "2", " "]}))[:2], [1, 4], atol=0.01)
    with pytest.warns(NetwrightWarning) if role != "number" else pytest.raises(InputError) as caught:
        model.predict(pd.DataFrame({"grade": ["1", "n/a", "<0.01"]}))
    assert "'<0.01'" in str(caught.value if role == "number" else caught[0].message)


def test_columns_are_matched_by_name(mixed):
    x, y = mixed
    model = NetRegressor(hidden=3).fit(x, y)
    np.testing.assert_array_equal(model.predict(x.iloc[:, ::-1].assign(extra="?")), model.predict(x))
    with pytest.warns(NetwrightWarning, match="'SPEED' for 'speed'"):
        np.testing.assert_array_equal(model.predict(x.rename(columns={"speed": "SPEED"})), model.predict(x))
    with pytest.warns(NetwrightWarning, match="has not learned 'tin'"):
        assert model.outside_training_range(x.assign(alloy="tin")).all()
    with pytest.raises(InputError, match="no column 'load'"):
        model.predict(x.drop(columns="load"))


def test_a_name_that_differs_in_case_never_takes_anothers_place(rng):
    x = pd.DataFrame(rng.normal(size=(40, 2)), columns=["Co", "CO"])
    model = NetRegressor(hidden=()).fit(x, x.Co)
    np.testing.assert_allclose(model.predict(x[["CO", "Co"]]), x.Co, atol=1e-3)
    for names in (["CO", "other"], ["co", "cO"]):
        with pytest.raises(InputError, match="no column 'Co'"):
            model.predict(x.set_axis(names, axis=1))


def test_a_german_file_gives_the_same_model_and_the_same_answers(cli, trials):
    german = trials.assign(temp=[f"{t:,.2f}".translate(str.maketrans(",.", ".,")) for t in trials.temp])
    german.to_csv("german.csv", index=False, sep=";", decimal=",")
    trials.to_excel("book.xlsx", index=False)
    results = []
    for name in ("trials.csv", "german.csv", "book.xlsx"):
        cli("fit", name, "--target", "wear", *QUICK)
        answers = printed(cli("predict", "out", name))
        scores = json.loads(Path("out/summary.json").read_bytes())["test"]
        results.append((scores, answers.with_columns(pl.col("temp", "wear").cast(float)).rows()))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Yes", "Yes", "yes", "No", "No", "NO", " No\u00a0"], ("No", "Yes")),
        (["steel", "steel", "Steel", "steel.", "brass"], ("brass", "steel")),
        (["M", "M", "m", "F"], ("F", "M")),
        (["café", "cafe\u0301", "tea"], ("café", "tea")),
        (["Co", "CO", "Ni"], ("CO", "Co", "Ni")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["AaBbCc", "AABBCC", "aabbcc"], ("AABBCC", "AaBbCc", "aabbcc")),
        (["None", "NA", "?", "some"], ("NA", "None", "some")),
    ],
)
def test_only_stray_spellings_are_merged(cells, levels):
    assert levels_of(cells) == levels


def test_merging_is_said_and_an_exact_match_wins():
    x = pd.DataFrame({"c": ["Co", "CO", "Iron", "Iron", "iron"] * 12})
    with pytest.warns(NetwrightWarning, match="Read 'iron' in 'c' as 'Iron'"):
        model = NetRegressor(hidden=()).fit(x, [1, 2, 6, 6, 6] * 12)
    with pytest.warns(NetwrightWarning) as caught:
        found = model.predict(pd.DataFrame({"c": ["Co", "CO", "IRON", "co"]}))
    np.testing.assert_allclose(found, [1, 2, 6, 4.2], atol=0.01)
    assert ["'IRON' in 'c' as 'Iron'" in str(caught[0].message), "'co'" in str(caught[1].message)] == [True, True]


def test_stray_spellings_of_a_class_are_merged(rng):
    y = np.array(["fire", "not fire", "fire", "not fire", "Fire ", "not fire"] * 10)
    model = NetClassifier().fit(x := np.tile([[1.0], [-1.0]], (30, 1)), y)
    assert (list(model.classes_), model.score(x, y)) == (["fire", "not fire"], 1)


def test_identifiers_and_free_text_are_left_out_unless_given_a_role(rng):
    x = pd.DataFrame({"step": range(50), "sample_id": range(50), "tag": [f"S{i}" for i in range(50)]})
    x["remark"] = [f"it looked fine at {i // 4 * 4 + i % 3} hours" for i in range(50)]
    model = NetRegressor(hidden=()).fit(x, x.step)
    assert list(kinds(model)) == ["step"]
    assert {note.decision: note.reason[:15] for note in model.notes_ if note.warning} == {
        "Left out 'sample_id', 'tag'": "its cells name ",
        "Left out 'remark'": "it is free text",
    }
    roles = {"step": "ignore", "sample_id": "number", "tag": "category"}
    assert list(kinds(model.set_params(preparation=Preparation(roles=roles)).fit(x, x.step))) == ["sample_id", "tag"]


def test_many_levels_stay_bounded_in_width(rng):
    x = pd.DataFrame({"town": [f"t{level}" for level in rng.integers(1_500, size=6_000)]})
    assert NetRegressor(hidden=(), max_epochs=1).fit(x, rng.normal(size=6_000)).n_weights_ == 101


def test_an_order_places_a_level_that_training_lacked():
    x, y, asked = pd.DataFrame({"size": ["S", "M", "XL"] * 20}), [1, 2, 4] * 20, pd.DataFrame({"size": ["L"]})
    for roles, expected in ((["S", "M", "L", "XL"], 3), ({"S": 10, "M": 20, "L": 35, "XL": 40}, 3.5)):
        model = NetRegressor(hidden=(), preparation=Preparation(roles={"size": roles})).fit(x, y)
        assert (model.n_weights_, model.predict(asked)[0]) == (2, pytest.approx(expected, abs=0.01))
    ordered = x.astype(pd.CategoricalDtype(["S", "M", "L", "XL"], ordered=True))
    assert NetRegressor(hidden=()).fit(ordered, y).predict(asked) == pytest.approx(3, abs=0.01)
    with pytest.raises(InputError, match="'XL' in rows 2, 5"):
        NetRegressor(preparation=Preparation(roles={"size": ["S", "M"]})).fit(x, y)


def test_dates_give_a_trend_and_cycles_in_any_form(rng):
    hours = np.sort(rng.uniform(0, 24 * 900, 600)).round()
    moments = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(hours, "h"))
    y = hours / 2e4 + sum(np.sin(2 * np.pi * hours / period + 1) for period in (24, 24 * 7, 24 * 365.25))
    model = NetRegressor(hidden=()).fit(pd.DataFrame({"when": moments[:500]}), y[:500])
    forecast = model.predict(pd.DataFrame({"when": moments}))
    assert np.abs(forecast - y)[500:].max() < 0.01
    model.save("model")
    serials = (moments - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    for form in (moments.dt.strftime("%d/%m/%Y %H:%M"), moments.dt.strftime("%b %d, %Y %I:%M %p"), serials):
        np.testing.assert_allclose(load("model").predict(pd.DataFrame({"when": form})), forecast, atol=1e-7)
    with pytest.raises(InputError, match="should hold dates, but has '2021-02-30' in row 1"):
        model.predict(pd.DataFrame({"when": ["2021-02-28", "2021-02-30"]}))


def test_the_model_remembers_its_codes_for_a_gap_and_its_order_of_dates(cli, trials):
    trials.assign(temp=trials.temp.where(trials.index > 3, -200)).to_csv("trials.csv", index=False)
    assert "--missing -200" in cli("fit", "trials.csv", "--target", "wear", *QUICK).stderr
    assert "--missing -200" not in cli("fit", "trials.csv", "--target", "WEAR", "--missing", -200, *QUICK).stderr
    plain = printed(cli("predict", "out", saved("temp,alloy,day\n,steel,2024-04-03\n")))
    coded = printed(cli("predict", "out", saved("temp,alloy,day\n-200,steel,03/04/2024\n")))
    assert plain["predicted_wear"][0] == coded["predicted_wear"][0]
    frame = pd.DataFrame({"temp": [-200], "alloy": "steel", "day": date(2024, 4, 3)})
    assert load("out").predict(frame)[0] == float(plain["predicted_wear"][0])


def test_training_settles_how_later_cells_are_spelled(cli, trials):
    trials.assign(share=[f"{i}%" for i in range(40)]).to_csv("german.csv", index=False, sep=";", decimal=",")
    cli("fit", "german.csv", "--target", "wear", *QUICK)
    header = "temp\talloy\tday\tshare\n"
    assert printed(cli("predict", "out", saved(header + "5,250\tsteel\t3/4/2024\t5%")))["temp"][0] == "5.25"
    assert "as 5000%" in cli("predict", "out", saved(header + "5\tsteel\t3/4/2024\t50")).stderr
    failed = cli("predict", "out", saved(header + "5\tsteel\t3/4/2024\t5%\n5\tsteel\t4/13/2024\t5%"))
    assert (failed.returncode, "day first" in failed.stderr, "line 3" in failed.stderr) == (2, True, True)


@pytest.mark.parametrize("turned", [False, True])
def test_matlab_cases_lie_as_they_did_in_training(turned, cli, rng):
    x = rng.normal(size=(40, 3))
    laid = np.transpose if turned else np.asarray
    savemat("train.mat", {"x": laid(x), "t": laid(x @ [[1], [2], [3]])})
    cli("fit", "train.mat", "--target", "t", "--out", "out")
    for count in (1, 3, 10):
        savemat("new.mat", {"x": laid(x[:count])})
        found = printed(cli("predict", "out", "new.mat"))["predicted_t"].cast(float)
        np.testing.assert_allclose(found, x[:count] @ [1, 2, 3], atol=1e-6)


def test_a_slip_among_a_few_settings_is_named():
    for slips in (["2OO"], ["<0.01"] * 4):
        with pytest.raises(InputError, match=f"'{slips[0]}' in row"):
            levels_of(slips + [100, 200, 300.5 if len(slips) > 1 else 300] * 20)
    with pytest.warns(NetwrightWarning, match="'more' in row 0"):
        assert levels_of(["more"] + [2, 3, 4] * 20) == ("2", "3", "4", "more")


def test_a_target_takes_a_role(cli, trials):
    trials.assign(wear=np.resize(["1", "2", "None"], 40)).to_csv("trials.csv")
    cli("fit", "trials.csv", "--target", "wear", "--role", "wear=category", *QUICK)
    assert list(load("out").classes_) == ["1", "2", "None"]
    assert "column 1" not in kinds(load("out"))


def test_every_row_that_holds_anything_gets_an_output_row(cli, trials):
    cli("fit", "trials.csv", "--target", "wear", "--ignore", "day", *QUICK)
    rows = [f"{i},{100 * i},steel" for i in range(12)]
    rows[3:6] = ["3,300 steel", ",,", "5,,"]
    done = cli("predict", "out", saved("\n".join(["New trials", "id,temp,alloy", *rows])))
    answers = printed(done)
    assert answers["id"].to_list() == [str(i) for i in range(12) if i != 4]
    assert answers["predicted_wear"].is_null().arg_true().to_list() == [3]
    assert "line 6 has 2 cells" in done.stderr


def test_a_table_without_a_header_is_matched_by_place(cli, trials):
    trials[["wear", "temp", "alloy"]].to_csv("bare.txt", sep=" ", index=False, header=False)
    assert "no header" in cli("fit", "bare.txt", "--target", 1, *QUICK).stderr
    assert cli("inspect", "bare.txt", "--target", 1).returncode == 0
    whole = printed(cli("predict", "out", "bare.txt"))["predicted_column 1"]
    trials[["temp", "alloy"]].to_csv("inputs.csv", index=False, header=False)
    assert printed(cli("predict", "out", "inputs.csv"))["predicted_column 1"].equals(whole)
    assert cli("predict", "out", saved("1\n2\n")).returncode == 2


def test_the_command_line_sets_roles_and_preparation(cli, trials):
    options = ["--order", "alloy=steel,Brass", "--role", "day=ignore", "--scale", "minmax", "--transform", "wear=cbrt"]
    with pd.ExcelWriter("book.xlsx") as book:
        trials[30:].to_excel(book, sheet_name="later", index=False)
        trials[:30].to_excel(book, sheet_name="first", index=False)
    sheets = ["--sheet", "first", "--test", "book.xlsx", "--test-sheet", "later"]
    assert "10 unseen rows" in cli("fit", "book.xlsx", "--target", "wear", *sheets, *options, *QUICK).stdout
    roles = {"alloy": {"steel": 0, "Brass": 1}, "day": "ignore"}
    assert load("out").preparation == Preparation(roles, {"*": "minmax"}, target_transform={"wear": "cbrt"})
    for mistake, message in [
        (["--codes", "alloy=steel"], "COL=A:1,B:4"),
        (["--role", "colour=date"], "no column 'colour'"),
        (["--role", "alloy=number"], "'steel'"),
        (["--scale", "alloy=minmax"], "is for numbers"),
        (["--balance", "weights"], "no effect in regression"),
    ]:
        failed = cli("fit", "trials.csv", "--target", "wear", *mistake, *QUICK)
        assert (failed.returncode, message in failed.stderr) == (2, True), failed.stderr


def test_no_text_that_we_write_can_run_as_a_formula():
    risky = ["=1+1", " =1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "＝1", "-inf"]
    harmless = ["-1.5", "-1,5", "+/-", "a=b"]
    table = as_table(pl.DataFrame({"=name": risky + harmless}))
    written = pl.read_csv(b"".join(csv_pieces(table, {"@x": np.zeros(12)})))
    assert written.columns == ["'=name", "'@x"]
    assert written["'=name"].to_list() == [f"'{cell.strip()}" for cell in risky] + harmless


def test_inspect(cli, rng):
    x = rng.lognormal(size=100).round(3)
    frame = pd.DataFrame({"id": range(100), "x": x, "twice": 2 * x, "z": rng.uniform(size=100).round(2).astype(object)})
    frame["day"], frame["kind"] = [date(2024, 1, 1) + timedelta(i % 7) for i in range(100)], ["a"] * 90 + ["b"] * 10
    frame.loc[1, ["x", "twice", "z", "day"]] = frame.loc[0, ["x", "twice", "z", "day"]]
    frame.loc[5:7, "z"] = [None, "<0.01", 50]
    frame.to_csv("t.csv", index=False)
    done = cli("inspect", "t.csv", "--target", "kind", "--error", 0.05, "--json")
    found = json.loads(done.stdout)
    assert [(column["name"], column["kind"], column["missing"]) for column in found["columns"]] == [
        *[("id", "identifier", 0), ("x", "number", 0), ("twice", "number", 0), ("z", "number", 2)],
        *[("day", "date", 0), ("kind", "category", 0)],
    ]
    assert "'<0.01' in line 8" in done.stderr
    assert found["columns"][1]["skew"] == pytest.approx(frame.x.skew(), rel=0.02)
    assert (found["columns"][1]["transform"], found["columns"][3]["outlier_rows"]) == ("log", [9])
    assert (found["rows"], found["duplicate_rows"], found["classes"]) == (100, 1, {"a": 90, "b": 10})
    assert found["redundant_pairs"] == [{"columns": ["x", "twice"], "correlation": pytest.approx(1)}]
    size = found["sample_size"]
    assert [(rule["weights"], rule["hidden_units"]) for rule in size["supported"]] == [(5, 0), (10, 1), (20, 2)]
    assert size["size_rules"][0] == {"rule": "log₂ d", "hidden_units": 2, "weights": 15, "rows_needed": 300}
    text = cli("inspect", "t.csv", "--target", "kind", "--error", 0.05).stdout
    assert "9.0 times the smallest" in text
    assert inspect_table(read_table("t.csv"), "kind", error=0.05).text() + "\n" == text


def test_a_workbooks_numbers_and_dates_come_back_as_they_were(cli, trials):
    cli("fit", "trials.csv", "--target", "wear", *QUICK)
    book = openpyxl.Workbook()
    for row in (["no", "temp", "alloy", "day"], [7, 12.5, "steel", date(2024, 2, 3)]):
        book.active.append(row)
    book.save("new.xlsx")
    assert printed(cli("predict", "out", "new.xlsx")).row(0)[:4] == ("7", "12.5", "steel", "2024-02-03")
