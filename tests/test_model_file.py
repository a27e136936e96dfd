import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from netwright import AutoClassifier, AutoRegressor, ModelFileError, NetClassifier, NetRegressor, load
from netwright.tables.frames import as_table

RELEASED = Path(__file__).with_name("released")  # models that released versions saved; never write them again


@pytest.fixture
def saved(mixed, tmp_path):
    NetRegressor(hidden=(3,)).fit(*mixed).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        description, arrays = json.loads(archive.read("model.json")), archive.read("arrays.bin")
    change(description)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(description))
        archive.writestr("arrays.bin", arrays)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (NetRegressor(hidden=(4, 3), activation="silu", dropout=0.1), lambda y: y),
        (AutoRegressor(), lambda y: np.column_stack([y, -y])),
        (NetClassifier(), lambda y: y > 0.5),
        (NetClassifier(), lambda y: (y > 0.5) * 7),
        (AutoClassifier(), lambda y: np.array(["低", 'a "b"', "=c"])[np.digitize(y, [0, 1])]),
    ],
)
def test_a_model_comes_back_whole(estimator, target, mixed, tmp_path):
    x, y = mixed
    estimator.fit(x, target(y)).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert type(loaded) is type(estimator)
    np.testing.assert_equal(*(vars(own) | {"model_": 0, "_memento": None} for own in (loaded, estimator)))
    assert loaded.predict(x).dtype == estimator.predict(x).dtype
    method = "predict_proba" if hasattr(loaded, "classes_") else "predict"
    np.testing.assert_array_equal(getattr(loaded, method)(x), getattr(estimator, method)(x))
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_the_file_does_not_grow_with_the_rows(rng, tmp_path):
    for count in (500, 50_000):
        x = rng.normal(size=(count, 5))
        NetRegressor(trainer="adam", max_epochs=5).fit(x, x[:, 0]).save(tmp_path / str(count))
    assert (tmp_path / "50000").stat().st_size == pytest.approx((tmp_path / "500").stat().st_size, rel=0.05)


def test_damage_anywhere_is_refused_or_harmless(saved, mixed):
    whole, expected = saved.read_bytes(), load(saved).predict(mixed[0])
    for place in [*range(0, len(whole), 37), *range(len(whole) - 140, len(whole))]:
        saved.write_bytes(whole[:place])
        with pytest.raises(ModelFileError):
            load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            loaded = load(saved)
        except ModelFileError:
            continue
        np.testing.assert_array_equal(loaded.predict(mixed[0]), expected)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({"weights": [1]})])
def test_a_foreign_file_is_named_as_such(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ModelFileError, match="not a Netwright model"):
        load(tmp_path / "other")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=99), "newer Netwright.*upgrade"),
        (lambda d: d.update(format="other"), "not a Netwright model"),
        (lambda d: d["steps"].pop(0), "damaged"),
        (lambda d: d["steps"][0].update(kind="eval"), "damaged"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(change, message, saved):
    rewrite(saved, change)
    with pytest.raises(ModelFileError, match=message):
        load(saved)


def test_a_failed_save_keeps_the_old_file(saved, mixed, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        NetRegressor().fit(*mixed).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.netwright")), ids=lambda path: path.stem)
def test_a_released_model_gives_the_answers_that_it_gave_then(path):
    every = (json.loads(file.read_bytes()) for file in RELEASED.glob("answers*.json"))
    answers, model = next(own for own in every if path.stem in own["outputs"]), load(path)
    outputs = model.model_.predict(as_table(pl.DataFrame(answers["rows"]))).outputs
    assert outputs.keys() == answers["outputs"][path.stem].keys()
    for name, values in answers["outputs"][path.stem].items():
        np.testing.assert_allclose(outputs[name], values, rtol=1e-10)
    assert model.notes_
