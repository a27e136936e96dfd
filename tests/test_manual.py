"""The manual's examples run as they are written, and its links lead somewhere."""

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl
import pytest
from conftest import EXAMPLE
from matplotlib.figure import Figure
from PIL import Image
from typer.main import get_command

import netwright
from netwright import AutoRegressor, features
from netwright.cli.app import app
from netwright.design import families
from netwright.report import result as reporting
from netwright.series import recipes

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SKIPPED = {
    r"^pip install": "it would change the environment",
    r"^python run\.py": "it installs an environment; .ci/run goes through it",
    r"^python benchmarks/": "benchmarks take minutes, and need peers and tables that do not ship",
    r"^netwright studio": "it serves until it is stopped, and has tests of its own",
    r"--cluster|\bdask\b": "it needs a cluster, and has tests of its own",
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """In order: the language, the line and the text of each Python block and each shell command."""
    text, found = text_of(page), []
    for block in FENCED.finditer(text):
        language, code, line = block[1], block[2], text.count("\n", 0, block.start(2)) + 1
        if language == "python":
            found.append((language, line, code))
        elif language == "sh":
            commands = code.replace("\\\n", "").splitlines()
            found += [(language, line, own.strip()) for own in commands if shlex.split(own, comments=True)]
    return [own for own in found if not any(re.search(pattern, own[2]) for pattern in SKIPPED)]


def trials():
    """What every page may assume: the example, cut short, and tables like it."""
    table = pl.read_csv(EXAMPLE)
    Path("examples").mkdir()
    table[:120].write_csv("examples/heat_exchanger.csv")
    table[:120].write_csv("trials.csv")
    table[120:160].write_csv("later_trials.csv")
    table[160:165].drop("duty_kw").write_csv("new.csv")


def a_fitted_model():
    table, later = pl.read_csv("trials.csv"), pl.read_csv("later_trials.csv")
    model = AutoRegressor(n_jobs=1).fit(table.drop("duty_kw"), table["duty_kw"])
    Path("result").mkdir()
    model.save("result/model.netwright")
    return {"model": model, "X_test": later.drop("duty_kw"), "y_test": later["duty_kw"], "ax": Figure().add_subplot()}


def curves_and_images():
    Path("new.csv").unlink()  # this page writes its own
    rng, classes = np.random.default_rng(0), np.arange(40) % 2
    images = rng.uniform(0, 60, (40, 8, 8))
    images[classes == 0, 3], images[classes == 1, :, 3] = 255, 255
    for number, (image, label) in enumerate(zip(images, classes, strict=True)):
        folder = Path("new") if number < 4 else Path("digits", str(label))
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{number}.png")
    curves = np.sin(np.outer(1 + classes, np.linspace(0, 6, 64))) + rng.normal(0, 0.1, (40, 64))
    return {"curves": curves, "images": images, "classes": classes}


def a_tank():
    rng = np.random.default_rng(0)
    inflow = np.repeat(rng.uniform(0, 1, 30), 8)
    level = np.tanh(np.convolve(inflow, 0.3 * 0.7 ** np.arange(20))[:240]) + rng.normal(0, 0.01, 240)
    table = pl.DataFrame({"time_s": np.arange(240), "inflow": inflow, "level": level})
    table[:180].write_csv("log.csv")
    table[180:].write_csv("later.csv")
    known = {"X": table.select("inflow"), "y": level, "t": np.arange(240)}
    names = {name: own[:180] for name, own in known.items()} | {f"{n}_test": own[180:] for n, own in known.items()}
    return names | {"X_new": names["X_test"], "y_new": np.where(np.arange(60) < 20, level[180:], np.nan)}


# Each makes the further files that a page assumes, and returns its variables.
STAND_INS = {
    "exports.md": a_fitted_model,
    "features.md": curves_and_images,
    "optimise.md": a_fitted_model,
    "report.md": a_fitted_model,
    "series.md": a_tank,
}


@pytest.fixture
def hurried(monkeypatch):
    """Short schedules, few networks, and one drawing for all of a report's figures. Other tests judge those."""
    by_descent, schedule, picture_of, drawn = families.by_descent, recipes.Schedule, reporting.picture_of, []

    def same_picture(plot, helper):
        drawn[:] = drawn or [picture_of(plot, helper)]
        return replace(drawn[0], plot=plot)

    monkeypatch.setattr(families, "by_descent", lambda *given, **more: by_descent(*given, **more | {"steps": 24}))
    monkeypatch.setattr(families, "for_precision", lambda *_: None)
    monkeypatch.setattr(families, "_ITERATIONS", (8, 16))
    monkeypatch.setattr(families, "committee_size", lambda *_: 1)
    monkeypatch.setattr("netwright.assess.baselines._TREES", 5)
    monkeypatch.setattr("netwright.explain.importance._MOST_REPEATS", 1)
    monkeypatch.setattr("netwright.explain.responses._ROWS", 5)
    monkeypatch.setattr(recipes, "Schedule", lambda _, *rest: schedule(24, *rest))
    monkeypatch.setattr(reporting, "picture_of", same_picture)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, cli, hurried, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # as for a script in that folder, which may import an export
    trials()
    variables = STAND_INS.get(page.name, dict)()
    for language, line, code in examples(page):
        if language == "python":
            exec(compile("\n" * (line - 1) + code, page, "exec"), variables)
            continue
        program, *arguments = shlex.split(code, comments=True)
        assert program == "netwright", f"{page.name}:{line}: `{code}` is neither run nor in SKIPPED"
        ended = cli(*arguments, report=True)
        assert not ended.returncode, f"{page.name}:{line}: `{code}` said: {ended.stderr}"
    for export in tmp_path.glob("*.py"):
        sys.modules.pop(export.stem, None)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link and picture."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", FENCED.sub("", text_of(page))))
    parts = [unquote(target).partition("#") for target in targets if not re.match(r"\w+:", target)]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in parts]


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name} links to {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {file for file, _ in links(PAGES[0])}


def test_the_reference_has_every_public_name_and_command():
    named = set(re.findall(r"`(?:netwright )?(\w+)", text_of(ROOT / "docs" / "reference.md")))
    commands = [name for name, command in get_command(app).commands.items() if not command.hidden]
    assert {*netwright.__all__, *features.__all__, *commands} <= named
