"""Clusters, files that are read in parts, and fits that meet a hard end."""

import gzip
import io
import os
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from conftest import EXAMPLE

from netwright import AutoRegressor, NetRegressor, SeriesRegressor, load
from netwright.control import Control
from netwright.design.workers import in_parallel
from netwright.files import parts

posix = pytest.mark.skipif(os.name == "nt", reason="needs resource limits")


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as own:
        yield own


def law(rng, rows):
    x = pd.DataFrame(rng.uniform(-2, 2, (rows, 4))).add_prefix("x").assign(kind=rng.choice(["a", "b"], rows))
    return x, (np.sin(x.x0) * x.x1 + (x.kind == "a") + rng.normal(0, 0.3, rows)).rename("y")


def held():
    from netwright.design.parcels import _received

    return {name: array.shape for name, array in _received.items()}


def test_a_cluster_gives_the_local_model_even_if_a_worker_is_killed_midway(client, rng, monkeypatch):
    x, y = law(rng, 2_500)
    local, sent, register = AutoRegressor().fit(x, y), [], client.register_plugin
    monkeypatch.setattr(client, "register_plugin", lambda plugin, name: (sent.append(name), register(plugin, name)))
    processes, killed = client.run(os.getpid), []

    def kill_a_busy_worker():
        while not killed:
            time.sleep(0.02)
            busy = [address for address, tasks in client.processing().items() if tasks]
            if len(busy) == 2 and any(shape[0] == len(x) for shape in client.run(held)[busy[0]].values()):
                os.kill(processes[busy[0]], 9)
                killed.append(busy[0])

    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    with joblib.parallel_config("dask"):
        remote = AutoRegressor().fit(x, y)
    assert killed and killed[0] not in client.scheduler_info()["workers"]
    np.testing.assert_array_equal(remote.predict_interval(x), local.predict_interval(x))
    assert sent and len(sent) == len(set(sent))
    client.wait_for_workers(2)
    assert not any(client.run(held).values())


def test_the_command_and_its_assessment_are_the_same_on_a_cluster(client, cli, rng, tmp_path):
    pd.concat(law(rng, 60), axis=1).to_csv(tmp_path / "t.csv", index=False)
    for name, where in (("local", []), ("remote", ["--cluster", client.scheduler.address])):
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert cli("fit", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / name, *where).returncode == 0
        assert (client.run(lambda dask_worker: dask_worker.state.executed_count) != before) == bool(where)
    assert (tmp_path / "local/predictions.csv").read_bytes() == (tmp_path / "remote/predictions.csv").read_bytes()


def test_series_and_other_processes_give_the_local_model_too(client, rng):
    x, y = law(rng, 80)
    for backend, make in (("dask", lambda: SeriesRegressor(2, n_networks=2)), ("loky", AutoRegressor)):
        with joblib.parallel_config(backend):
            remote = make().fit(x, y)
        np.testing.assert_array_equal(remote.predict(x), make().fit(x, y).predict(x))


def test_one_job_stays_on_the_calling_thread_whatever_the_cluster_offers(client):
    with joblib.parallel_config("dask"):
        threads = in_parallel([joblib.delayed(threading.get_ident)()] * 4, 1, Control())
    assert threads == [threading.get_ident()] * 4


def test_a_cluster_that_is_not_there_is_named(cli, tmp_path):
    done = cli("fit", EXAMPLE, "--target", "duty_kw", "--out", tmp_path / "out", "--cluster", "nonsense://")
    assert done.returncode == 2 and "No Dask scheduler answers" in done.stderr


@pytest.fixture
def long_file(rng, tmp_path):
    x, y = law(rng, 3_000)
    NetRegressor((4,), max_epochs=3).fit(x, y).save(tmp_path / "m.netwright")
    x.loc[rng.random(len(x)) < 0.02, "x1"] = np.nan
    return x.assign(remark=[f'two\nlines, "{n}"' if n % 7 == 0 else "größer" * (n > 2_000) for n in range(len(x))])


@pytest.mark.parametrize(
    "write",
    [
        lambda table, path: table.to_csv(path, index=False),
        lambda table, path: table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252"),
        lambda table, path: table.to_csv(path, index=False, sep="\t", encoding="utf-16", lineterminator="\r\n"),
        lambda table, path: table.drop(columns="remark").to_csv(path, index=False, header=False),
        lambda table, path: path.write_bytes(gzip.compress(f"A title\n\n{table.to_csv(index=False)}1,2\n".encode())),
        lambda table, path: pl.DataFrame(table.to_dict("list")).write_parquet(path),
    ],
)
def test_a_file_in_parts_gives_what_it_gives_whole(write, long_file, cli, tmp_path, monkeypatch):
    write(long_file, tmp_path / "rows")
    whole = cli("predict", tmp_path / "m.netwright", tmp_path / "rows", "--out", tmp_path / "whole.csv")
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    monkeypatch.setattr("netwright.files.limits.MAX_BYTES", 10_000)
    apart = cli("predict", tmp_path / "m.netwright", tmp_path / "rows", "--out", tmp_path / "apart.csv")
    assert whole.returncode == apart.returncode == 0 and len(apart.stderr.splitlines()) < 12
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / f"{name}.csv") for name in ("whole", "apart")), rtol=1e-12)


def test_what_one_part_shows_of_marks_and_dates_holds_for_the_others(cli, rng, tmp_path, monkeypatch):
    x = pd.DataFrame({"a": rng.uniform(0, 2_000, 99), "d": pd.date_range("2020-01-01", periods=99)})
    NetRegressor((), max_epochs=5).fit(x, x.a + x.index).save(model := tmp_path / "m.netwright")
    usual, telling, doubtful = "1\t01/02/2020\n", "1.250,5\t25/02/2020\n", "1.250\t01/02/2020\n"
    head, rows = "# a remark\n" * 450 + "a\td\n" + usual * 500, tmp_path / "rows.txt"
    rows.write_text(head + telling + usual * 4_000 + doubtful)
    whole = cli("predict", model, rows)
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    pd.testing.assert_frame_equal(
        *(pd.read_csv(io.StringIO(own.stdout)) for own in (whole, cli("predict", model, rows)))
    )
    rows.write_text(head + doubtful + usual * 4_000 + telling)
    assert "--decimal" in cli("predict", model, rows, "--date-order", "dmy").stderr.splitlines()[-1]
    rows.write_text(head + telling + usual * 4_000 + "1\t02/25/2020\n")
    assert "02/25/2020" in cli("predict", model, rows).stderr.splitlines()[-1]


@pytest.mark.parametrize("fault", ["oops,1,1,1,a", '"1"1,1,1,1,a'])
def test_a_late_fault_is_named_by_its_line_and_leaves_no_file(fault, long_file, cli, tmp_path, monkeypatch):
    lines = long_file.drop(columns="remark").to_csv(index=False).splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([*lines[:2_499], fault, *lines[2_499:]]))
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    done = cli("predict", tmp_path / "m.netwright", tmp_path / "rows.csv", "--out", tmp_path / "out.csv")
    assert done.returncode == 2 and "line 2500" in done.stderr.splitlines()[-1].lower()
    assert {path.name for path in tmp_path.iterdir()} == {"m.netwright", "rows.csv"}


def test_a_large_table_is_learned_in_pages_and_its_final_networks_set_the_intervals(rng, monkeypatch):
    monkeypatch.setattr("netwright.design.families.HUGE", 1_000)
    monkeypatch.setattr("netwright.design.families.committee_size", lambda *_: 2)
    monkeypatch.setattr("netwright.design.splits._MOST_HELD", 700)
    monkeypatch.setattr("netwright.design.splits._ENOUGH_HELD", 700)
    monkeypatch.setattr("netwright.design.pages._PAGE_CELLS", 10_000)
    monkeypatch.setattr("netwright.design.workbench.is_large", lambda _, raw: len(raw) > 5_000)
    model, (x, y) = AutoRegressor().fit(*law(rng, 9_000)), law(rng, 4_000)
    lower, upper = model.predict_interval(x)
    assert model.leaderboard_["candidate"].str.contains("long").sum() == 2
    assert np.std(model.predict(x) - y) < 0.32 and 0.86 < np.mean((lower < y) & (y < upper)) < 0.94


def test_plain_numbers_give_what_they_give_beside_other_columns_and_stay_as_they_were(rng):
    x = pd.DataFrame(rng.normal(size=(70_000, 3)), columns=list("abc"))
    model, before = NetRegressor((4,), max_epochs=2).fit(x[:99], x.a[:99]), x.copy()
    expected = np.concatenate([model.predict(x[at : at + 500].assign(other="x")) for at in range(0, len(x), 500)])
    for rows in (x, x[["c", "a", "b"]], x.to_numpy(), pl.DataFrame(x.to_dict("list"))):
        np.testing.assert_allclose(model.predict(rows), expected, atol=1e-12)
    pd.testing.assert_frame_equal(x, before)


def capped(kind, size, *arguments, first=""):
    """The command in a process of its own, under one of the system's limits."""
    code = f"import resource; resource.setrlimit(resource.{kind}, ({size}, {size})); {first}"
    command = [sys.executable, "-c", f"{code}from netwright.cli.app import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@posix
@pytest.mark.parametrize("end", ["full disk", "killed"])
def test_a_hard_end_leaves_the_earlier_result_whole(end, cli, tmp_path):
    fit = ["fit", EXAMPLE, "--target", "duty_kw", "--out", tmp_path, "--overwrite", "--max-epochs", 2, "--no-report"]
    cli(*fit)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    if end == "killed":  # once the new model is on the disk, and the rest is not
        done = capped(
            "RLIMIT_CORE", 0, *fit, "--seed", 1, first="import os; os.fsync = lambda _: os.kill(os.getpid(), 9); "
        )
    else:
        done = capped("RLIMIT_FSIZE", 20_000, *fit, "--seed", 1)
    assert done.returncode == (-9 if end == "killed" else 2)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert cli(*fit).returncode == 0 and load(tmp_path).n_weights_


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(2_100_000_000)


def far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1, 2])
        sheet.write(1_000_000, 16_000, 1)


@posix
@pytest.mark.parametrize(
    ("write", "words"),
    [
        (sparse_file, "2 GB"),
        (lambda path: path.write_bytes(gzip.compress(b"1,2\n" * 2_500_000) * 210), "unpacks to"),
        (lambda path: path.write_bytes((b"1," * 50_001 + b"1\n") * 3), "50,000"),
        (lambda path: path.write_bytes(b"y\n" + b"1\n" * 50_000_001), "50,000,000"),
        (lambda path: path.write_bytes(gzip.compress((b"1," * 999 + b"1\n") * 1_000) * 401), "400,000,000"),
        (lambda path: pl.select(y=pl.repeat(1, 50_000_001, dtype=pl.Int8)).write_parquet(path), "50,000,000"),
        (far_cell, "limit"),
    ],
)
def test_input_past_a_limit_is_refused_within_little_memory(write, words, tmp_path):
    write(tmp_path / "table")
    done = capped("RLIMIT_DATA", 1_500_000_000, "inspect", tmp_path / "table")
    (tmp_path / "table").unlink()
    assert done.returncode == 2 and words in done.stderr, done.stderr[-300:]


@posix
def test_arrays_fit_in_a_forked_process_after_a_fit_in_its_parent():
    program = """
import multiprocessing, numpy as np
from netwright import AutoRegressor
x = np.random.default_rng(0).normal(size=(100, 3))
def fit(_):
    return AutoRegressor().fit(x, np.sin(x[:, 0]) * x[:, 1]).predict(x[:1])[0]
here = fit(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(fit, [0]).get(60) == [here]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
