import http.client
import io
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, quote, urlsplit

import numpy as np
import pandas as pd
import pytest
from browsing import browser_page
from conftest import EXAMPLE
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from starlette.datastructures import QueryParams

from netwright import load
from netwright.studio import accounts
from netwright.studio.choices import reading_options
from netwright.studio.guard import Guard
from netwright.studio.pages import MOST_UPLOADED, STATIC
from netwright.studio.spreadsheet import workbook_of

expect.set_options(timeout=180_000)  # on a new machine, the first fit compiles
HOSTILE = '<img src=x onerror="alert(1)">'


@contextmanager
def opened(folder):
    command = [sys.executable, "-m", "netwright", "studio", "--port", "0", "--no-browser", "--folder", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGTERM)


@pytest.fixture
def studio(tmp_path):
    with opened(tmp_path / "kept") as address:
        yield address


def ask(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body, names)
    response = connection.getresponse()
    return response.status, response.getheader("location") or response.read().decode(errors="replace")


def press(page, words):
    page.locator("main").locator("a, button", has_text=words).click(timeout=180_000)
    page.wait_for_load_state()


def choose(box, option):
    """In a box that reloads the page. Unlike a user, a test can reach it before the page's script has run."""
    box.page.wait_for_load_state()
    with box.page.expect_navigation():
        box.select_option(option)


def downloaded(page, words):
    with page.expect_download() as coming:
        press(page, words)
    return coming.value


def long_table(path, rng):
    x = rng.normal(size=(19_000, 8))
    pd.DataFrame(x).add_prefix("x").assign(y=np.sin(x).sum(axis=1)).to_csv(path, index=False)
    return path


def test_from_a_workbook_to_the_command_lines_own_predictions(studio, mixed, cli, tmp_path, monkeypatch):
    table = pd.concat(mixed, axis=1)[:120].assign(**{HOSTILE: np.arange(120) % 3, "--seed": 1.5 * mixed[0].speed})
    with pd.ExcelWriter(tmp_path / "wear trials.xlsx") as book:
        table[:60].to_excel(book, sheet_name="early", index=False)
        table.to_excel(book, sheet_name="all", index=False)
    table[:20].drop(columns="wear").to_csv(tmp_path / "new.csv", index=False)
    with browser_page(studio) as (page, complaints):
        page.set_input_files("[type=file]", tmp_path / "wear trials.xlsx")
        expect(page.locator("main")).to_contain_text("60 rows and 6 columns")
        choose(page.locator("[name=sheet]:visible"), "all")
        expect(page.locator("main")).to_contain_text("120 rows")
        for name, role in ((HOSTILE, "category"), ("--seed", "ignore")):
            choose(page.get_by_label(f"Role of {name}"), role)
        press(page, "Next")
        press(page, "Train")
        expect(page.locator("#trouble")).to_contain_text("Tick the column")
        page.check("[value=wear][name=target]")
        page.click("text=Advanced")
        page.fill("[name=seed]", "7")
        press(page, "Train")
        expect(page.locator("h1")).to_have_text("The model is ready")
        assert page.locator("polyline").count() and page.locator("#board .chosen").count()
        press(page, "see the results")
        expect(page.frame_locator("iframe").locator("#answer")).to_contain_text("wear")
        press(page, "Best inputs")
        page.get_by_label("Hold alloy at").select_option("brass")
        press(page, "Find them")
        expect(page.locator("#answers")).to_contain_text("brass")
        press(page, "use the model")
        command, model = shlex.split(page.inner_text("#command")), downloaded(page, "The model")
        assert downloaded(page, "A source file").suggested_filename == "model_wear_c.zip"
        assert "def predict" in downloaded(page, "One file").path().read_text()
        page.set_input_files("[type=file]", tmp_path / "new.csv")
        predictions = downloaded(page, "Download all rows").path().read_bytes()
        book = downloaded(page, "Download for Excel").path().read_bytes()
        assert load(model.path()).random_state == 7
        assert not complaints and not page.locator("img").count()
    monkeypatch.chdir(tmp_path)
    assert cli(*command[1:], "--out", "again").returncode == 0
    assert cli("predict", "again", "new.csv", "--out", "own.csv").returncode == 0
    assert predictions == (tmp_path / "own.csv").read_bytes()
    names, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(book)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    in_book = [row[names.index("predicted_wear")] for row in rows]
    assert in_book == pytest.approx(pd.read_csv("own.csv")["predicted_wear"].tolist(), rel=1e-14)
    (summary,) = (tmp_path / "kept").glob("*/run-1/result/summary.json")
    assert (
        json.loads(summary.read_bytes())["test"] == json.loads((tmp_path / "again/summary.json").read_bytes())["test"]
    )


def test_a_run_outlasts_a_reload_and_a_second_tab_and_stop_keeps_the_best_so_far(studio, rng, tmp_path):
    with browser_page(studio) as (page, complaints):
        page.set_input_files("[type=file]", long_table(tmp_path / "long.csv", rng))
        press(page, "Next")
        page.check("[value=y][name=target]")
        press(page, "Train")
        expect(page.locator("#board")).to_contain_text("linear")
        other = page.context.browser.new_page()
        other.goto(studio)
        expect(other.locator(".history")).to_contain_text("Run 1 (training)")
        press(other, "Try the example")
        page.reload()
        expect(page.locator(".subject")).to_have_text("long.csv, run 1")
        expect(page.locator("#board")).to_contain_text("linear")
        press(page, "Stop")
        expect(page.locator("h1")).to_contain_text("Stopped")
        press(page, "see the results")
        expect(page.frame_locator("iframe").locator("#answer")).to_contain_text("y")
        expect(other.locator(".subject")).to_have_text("heat_exchanger.csv")
        assert not complaints
    (result,) = (tmp_path / "kept").glob("*/run-*/result")
    table = pd.read_csv(tmp_path / "long.csv")
    assert json.loads((result / "summary.json").read_bytes())["test"] is None
    assert load(result).score(table.drop(columns="y"), table.y) > 0.7


def test_a_bad_file_gets_the_command_lines_message_and_the_page_goes_on(studio, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04" + bytes(100))
    (tmp_path / "old.csv").write_bytes("длина,вес\n1,2\n2,5\n3,6\n".encode("cp1251"))
    with browser_page(studio) as (page, complaints):
        page.set_input_files("[type=file]", "broken.xlsx")
        assert f"Error: {page.inner_text('main .error')}\n" == cli("inspect", "broken.xlsx").stderr
        page.wait_for_load_state()
        page.set_input_files("[type=file]", "old.csv")
        expect(page.locator("h1")).to_have_text("Is this your table?")
        page.click("summary")
        page.select_option("select[name=encoding]", "cp1251")
        with page.expect_navigation():
            press(page, "Read it again")
        press(page, "Next")
        page.check("[value=вес][name=target]")
        press(page, "Train")
        said = cli("fit", "old.csv", "--encoding", "cp1251", "--target", "вес").stderr
        assert f"Error: {page.inner_text('main .error')}\n" in said
        press(page, "Change the choices")
        expect(page.locator("[value=вес][name=target]")).to_be_checked()
        assert not complaints


def test_the_corrections_that_are_shown_are_those_that_are_used(studio):
    with browser_page(studio) as (page, _):
        press(page, "Try the example")
        for name in ("layout", "area_m2"):
            with page.expect_navigation():
                page.get_by_label(f"Role of {name}").select_option("ignore")
        page.go_back()
        expect(page.get_by_label("Role of area_m2")).to_have_value("")
        page.click("summary")
        page.fill("[name=missing]", "-999")
        press(page, "Next")
        page.check("[value=compact]")
        page.click("nav >> text=Data")
        press(page, "Next")
        expect(page.locator("[value=compact]")).to_be_checked()
        asked = {"target": "duty_kw", "goal": "compact", "missing": "-999", "role:layout": "ignore"}
        assert dict(parse_qsl(urlsplit(page.url).query)) == asked


def test_runs_are_reopened_compared_and_deleted_in_a_later_studio(tmp_path):
    with opened(tmp_path) as address:
        table = urlsplit(ask(address, "/example", b"")[1]).path
        runs = [ask(address, f"{table}/train", f"target=duty_kw&hidden={n}&max-epochs=5")[1] for n in (2, 3)]
        assert ask(address, f"{table}/delete", b"")[0] == ask(address, f"{runs[1]}/delete", b"")[0] == 400
        while any('data-status="training"' in ask(address, f"{run}/live")[1] for run in runs):
            time.sleep(0.2)
    with opened(tmp_path) as address:
        keys = re.findall(r'name="run" value="(.*?)"', ask(address, "/")[1])
        compared = ask(address, "/compare?" + "&".join(f"run={key}" for key in keys))[1]
        assert "--hidden=2" in compared and "--hidden=3" in compared and "RMSE" in compared
        assert ask(address, f"{runs[1]}/delete", b"")[0] == 303
        third = ask(address, f"{table}/train", "target=duty_kw")[1]
        assert [ask(address, run)[0] for run in (*runs, third)] == [200, 404, 200]
        ask(address, f"{third}/stop", b"")
        while 'data-status="training"' in ask(address, f"{third}/live")[1]:
            time.sleep(0.2)
        assert ask(address, f"{table}/delete", b"")[0] == 303
        assert ask(address, runs[0])[0] == 404 and not list(tmp_path.iterdir())


def test_only_its_own_pages_are_answered_and_uploads_stay_in_their_folder(studio, tmp_path):
    port = urlsplit(studio).port
    assert urlsplit(studio).hostname == "127.0.0.1"
    assert ask(studio, "/", Host=f"localhost:{port}")[0] == 200
    assert ask(studio, "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")[0] == 200
    for headers in (
        {"Host": f"elsewhere.example:{port}"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        assert ask(studio, "/", **headers)[0] == ask(studio, "/example", b"", **headers)[0] == 403
    status, words = ask(studio, "/tables?name=big.csv", b"", Content_Length=str(MOST_UPLOADED + 1))
    assert status == 400 and "200 MB" in words and not list((tmp_path / "kept").iterdir())
    for name in ("../../out.csv", "..\\out.csv", str(tmp_path / "out.csv"), "netwright.py"):
        assert ask(studio, f"/tables?name={quote(name)}", b"a,b\n1,2\n")[0] == 200
    names = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert names == {"about.json", "uploaded.csv", "uploaded.data"}
    assert ask(studio, "/tables/..")[0] == 404


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a connection is")
def test_another_user_of_the_computer_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as own:
        ends = own.getsockname(), listener.getsockname()
        assert accounts.owners(*ends) == {os.geteuid()}
    scope = {"type": "http", "path": "/", "headers": [(b"host", b"localhost")], "client": ends[0], "server": ends[1]}
    guard = Guard(app := object(), 80)
    assert guard._answer(scope) is app
    monkeypatch.setattr(accounts, "owners", lambda *_: {os.geteuid() + 1})
    assert guard._answer(scope).status_code == 403


def test_text_and_codes_stay_text_in_a_workbook_of_predictions(tmp_path):
    (path := tmp_path / "rows.csv").write_text("=1+1,code,x\n{=A1},007,0.5\nhttp://a.example,12,\n")
    cells = (
        CalamineWorkbook.from_filelike(io.BytesIO(workbook_of(path)))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert cells == [["=1+1", "code", "x"], ["{=A1}", "007", 0.5], ["http://a.example", "12", ""]]


def test_one_box_takes_several_codes_for_a_gap():
    form = QueryParams({"missing": "<0.01, #DIV/0!; -9,9", "sheet": "2"})
    assert reading_options(form) == ["--sheet=2", "--missing=<0.01", "--missing=#DIV/0!", "--missing=-9,9"]


def test_a_port_that_is_taken_is_named(studio, cli, tmp_path):
    done = cli("studio", "--port", urlsplit(studio).port, "--folder", tmp_path)
    assert done.returncode == 2 and "is taken" in done.stderr


def test_the_studios_example_is_the_manuals():
    assert (STATIC / EXAMPLE.name).read_bytes() == EXAMPLE.read_bytes()
