import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from netwright.files import pictures


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def curves(rng):
    table = pd.DataFrame(rng.normal(size=(12, 40)).cumsum(axis=1)).add_prefix("t")
    table.insert(0, "batch", "007")
    table["wear"] = np.arange(12) / 4
    table.to_csv("curves.csv", index=False)
    return table


def printed(result):
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_curves_become_features_that_owe_nothing_to_the_target(cli, curves):
    made = printed(cli("features", "curves.csv"))
    assert list(made.columns[:3]) == ["batch", "wear", "even_1"] and made.wear.equals(curves.wear)
    curves.assign(wear=curves.wear.to_numpy()[::-1]).to_csv("other.csv", index=False)
    pd.testing.assert_frame_equal(printed(cli("features", "other.csv")).drop(columns="wear"), made.drop(columns="wear"))


def test_settings_treat_one_new_row_as_the_old_ones(cli, curves):
    first = cli("features", "curves.csv", "--use", "uneven", "--use", "wavelets", "--points", 9, "--out", "made.csv")
    assert (first.returncode, first.stdout) == (0, "")
    curves.drop(columns="wear").iloc[[5], ::-1].to_csv("new.csv", index=False)
    new = printed(cli("features", "new.csv", "--settings", "made.features.json"))
    np.testing.assert_allclose(new.iloc[0], pd.read_csv("made.csv").drop(columns="wear").iloc[5])


def test_spectra_are_told_from_other_curves(cli, rng):
    spectra = np.sin(np.arange(30) / 5) * rng.uniform(1, 2, (9, 1)) + rng.normal(0, 0.01, (9, 30))
    pd.DataFrame(spectra).add_suffix(" nm").to_csv("spectra.csv", index=False)
    assert list(printed(cli("features", "spectra.csv")).columns[:2]) == ["smooth_1", "smooth_2"]


@pytest.mark.parametrize("spelling", ["{} cm-1", "{:.1e}", "ch2_t{}"])
def test_a_curve_is_found_by_the_number_that_changes_and_its_order_is_checked(cli, rng, spelling):
    names = [spelling.format(number) for number in (1, 10, 11, 2, 3, 4, 5, 6, 7)]
    pd.DataFrame(rng.normal(size=(6, 10)), columns=[*names, "y1"]).to_csv("odd.csv", index=False)
    said = cli("features", "odd.csv").stderr
    assert "a curve of 9 samples" in said and "go up and down" in said


def test_decimal_commas_and_two_curves(cli, curves):
    curves.rename(columns={f"t{n}": f"u{n}" for n in range(20)}).to_csv("two.csv", sep=";", decimal=",", index=False)
    made = printed(cli("features", "two.csv", "--use", "even"))
    np.testing.assert_allclose(made[["wear", "curve1_even_1", "curve2_even_1"]], curves[["wear", "t0", "t20"]])


def test_without_a_header_the_target_is_never_taken_for_a_sample(cli, curves):
    curves.drop(columns="batch").to_csv("bare.csv", index=False, header=False)
    assert "--target" in cli("features", "bare.csv").stderr
    for option in (("--target", 41), ("--columns", "1:40")):
        assert printed(cli("features", "bare.csv", *option))["column 41"].tolist() == curves.wear.tolist()


def test_no_file_is_replaced_unasked(cli, curves, tmp_path):
    (mine := tmp_path / "made.features.json").write_text("mine")
    assert "--overwrite" in cli("features", "curves.csv", "--out", "made.csv").stderr
    assert mine.read_text() == "mine" and not (tmp_path / "made.csv").exists()
    assert "inputs" in cli("features", "curves.csv", "--out", "curves.csv", "--overwrite").stderr
    assert cli("features", "curves.csv", "--out", "made.csv", "--overwrite").returncode == 0
    mine.write_text(json.dumps(json.loads(mine.read_text()) | {"version": 2}))
    assert "later version" in cli("features", "curves.csv", "--settings", mine).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--use", "zones"), "not for curves"),
        (("--size", 32), "no effect"),
        (("--use", "fourier", "--points", 5), "--points is only"),
        (("--columns", "t1"), "FIRST:LAST"),
        (("--columns", "t1:t99"), "no column 't99'"),
        (("--settings", "curves.csv"), "does not hold the settings"),
    ],
)
def test_mistakes_are_named(cli, curves, options, message):
    result = cli("features", "curves.csv", *options)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_one_picture_gives_the_same_however_it_is_saved(cli, tmp_path):
    (folder := tmp_path / "images" / "wedge").mkdir(parents=True)
    grey = (np.add.outer(np.arange(48) * 4, np.arange(32)) + 20).astype(np.uint8)
    image, exif = Image.fromarray(grey), Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    image.save(folder / "a.png")
    image.convert("RGB").resize((64, 96)).save(folder / "large.bmp")
    image.convert("P").save(folder / "palette.gif")
    image.convert("CMYK").save(folder / "print.tif")
    image.rotate(90, expand=True).save(folder / "turned.JPG", exif=exif, quality=95)
    for name in ("deep.png", "deep.tif", "deep.pgm"):
        Image.fromarray(grey.astype(np.uint16) * 257).save(folder / name)
    Image.fromarray(np.dstack([0 * grey, 255 - grey])).save(folder / "alpha.png")
    (folder / "notes.txt").write_text("not an image")
    (folder / "cut.bmp").write_bytes((folder / "large.bmp").read_bytes()[:500])
    result = cli("features", "images", "--out", "made.csv")
    made = pd.read_csv("made.csv")
    assert len(made) == 9 and set(made["class"]) == {"wedge"}
    assert "wedge/notes.txt" in result.stderr and "wedge/cut.bmp" in result.stderr
    assert np.ptp(made.filter(like="zone").to_numpy(), axis=0).max() < 0.01

    (tmp_path / "new").mkdir()
    image.save(tmp_path / "new" / "a.png")
    new = printed(cli("features", "new", "--settings", "made.features.json"))
    assert list(new.columns) == [name for name in made.columns if name != "class"]
    np.testing.assert_allclose(new.iloc[0, 1:].astype(float), made.iloc[0, 2:].astype(float))


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_PIXELS"])
def test_a_folder_past_a_limit_is_refused(cli, tmp_path, monkeypatch, limit):
    assert "holds no image" in cli("features", tmp_path).stderr
    for name in "abc":
        Image.new("L", (9, 9)).save(f"{name}.png")
    monkeypatch.setattr(pictures, limit, 2)
    assert "which is the limit" in cli("features", tmp_path).stderr


def test_uneven_samples_and_classes_in_deeper_folders_get_a_warning(cli, rng, tmp_path):
    minutes = [f"{2**n}min" for n in range(9)]
    pd.DataFrame(rng.random((5, 9)), columns=minutes).to_csv("uneven.csv", index=False)
    assert "Check that spacing" in cli("features", "uneven.csv").stderr
    (folder := tmp_path / "photos" / "train" / "crack").mkdir(parents=True)
    Image.new("L", (8, 8)).save(folder / "one.png")
    assert "deeper folders 'crack'" in cli("features", "photos").stderr
