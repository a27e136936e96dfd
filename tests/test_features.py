import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline, make_union

from netwright import Augmentation, InputError, NetClassifier
from netwright import features as f

FOR_CURVES = [f.EvenSamples(), f.UnevenSamples(), f.Derivative(standardise=True), f.FourierBands(), f.WaveletBands()]
FOR_IMAGES = [f.Zones(), f.Projections(), f.Moments(), f.OrientedGradients(), f.Texture(), f.ColourMoments()]
TIME = np.arange(256)


def named(transformer, rows):
    return pd.DataFrame(transformer.fit_transform(rows), columns=transformer.get_feature_names_out())


@pytest.mark.parametrize("transformer", FOR_CURVES + FOR_IMAGES, ids=repr)
def test_a_row_gives_the_same_alone_in_a_batch_and_in_any_frame(rng, transformer):
    rows = np.vstack([rng.normal(size=(5, 100)), np.full(100, 0.1), np.zeros(100)])
    batch = named(own := clone(transformer), rows)
    assert batch.columns.is_unique and np.isfinite(batch.to_numpy()).all()
    np.testing.assert_allclose(np.vstack([own.transform(row[None]) for row in rows]), batch, atol=1e-12)
    for frame in (pd.DataFrame(rows).add_prefix("t"), pl.DataFrame(rows)):
        result = make_union(clone(transformer)).set_output(transform="polars").fit_transform(frame)
        np.testing.assert_allclose(result.to_numpy(), batch, atol=1e-12)


def test_resampling_keeps_slow_waves_and_removes_those_that_would_alias():
    sampler = f.EvenSamples(32)
    slow, fast = sampler.fit_transform(np.sin(2 * np.pi * np.outer([1 / 100, 1 / 9], TIME)))[:, 3:-3]
    np.testing.assert_allclose(slow, np.sin(2 * np.pi * sampler.positions_ / 100)[3:-3], atol=0.02)
    assert np.abs(fast).max() < 0.02


def test_uneven_samples_crowd_at_a_step_despite_noise(rng):
    curves = np.tanh((TIME - 180) / 6) + rng.normal(0, 0.02, (20, 256))
    positions = f.UnevenSamples(20).fit(curves).positions_
    assert (np.abs(positions - 180) < 15).sum() >= 10
    assert positions[[0, -1]] == pytest.approx([0, 255])


def test_derivatives_of_a_parabola_and_the_standard_normal_variate():
    np.testing.assert_allclose(f.Derivative(1).fit_transform([TIME**2])[0], 2 * TIME, atol=1e-6)
    np.testing.assert_allclose(f.Derivative(2).fit_transform([TIME**2]), 2)
    plain, scaled = f.Derivative(standardise=True).fit_transform([TIME**2, 3 * TIME**2 + 7])
    np.testing.assert_allclose(scaled, [*plain[:-2], 3 * plain[-2] + 7, 3 * plain[-1]], atol=1e-9)


def test_bands_find_a_tone_in_time_and_frequency():
    burst = [np.where(TIME >= 128, np.sin(2 * np.pi * TIME * 0.44), 0)]
    fourier = named(f.FourierBands(4, 3), burst).iloc[0]
    assert fourier.idxmax() == "fourier_frame3_band4"
    assert fourier.max() == pytest.approx(np.sqrt(0.5), rel=0.01)
    assert named(f.WaveletBands("db4"), burst).filter(like="size").iloc[0].idxmax() == "db4_level1_part2of2_size"


def test_gaps_are_bridged_without_touching_the_input():
    curves = np.array([[np.nan, 1, np.nan, 3, 4], [np.nan] * 5])
    np.testing.assert_allclose(f.EvenSamples().fit_transform(curves), [[1, 1, 2, 3, 4], [np.nan] * 5])
    assert np.isnan(curves[0, 2])


def test_image_features_of_a_bar():
    bar = np.zeros((1, 12, 8))
    bar[0, 3:6, 2:6] = 1
    np.testing.assert_allclose(f.Zones(4).fit_transform(bar).reshape(4, 4)[1], [0, 1, 1, 0])
    np.testing.assert_allclose(f.Projections(4).fit_transform(bar)[0], [0, 0.5, 0, 0, 0, 0.25, 0.25, 0])
    moments = named(f.Moments(), bar)
    assert moments.iloc[0, :3].tolist() == pytest.approx([1 / 8, 4 / 12, 3.5 / 8])
    np.testing.assert_allclose(f.Moments(shape=(12, 8)).fit_transform(1 - bar.reshape(1, -1)), moments)


def test_hus_moments_ignore_a_turn_and_gradients_ignore_contrast(rng):
    image = np.pad(rng.random((8, 8)), 2)
    np.testing.assert_allclose(*named(f.Moments(), [image, np.rot90(image)]).filter(like="hu").to_numpy())
    np.testing.assert_allclose(*f.OrientedGradients().fit_transform([image, 3 * image + 5]), atol=1e-6)
    ramps = [np.indices((8, 8))[1], np.indices((8, 8))[0]]
    np.testing.assert_allclose(f.OrientedGradients(1, 4).fit_transform(ramps), [[2, 0, 0, 0], [0, 2, 0, 0]], atol=1e-6)


def test_texture_tells_flat_from_rough(rng):
    flat, rough = named(f.Texture(1), [np.ones((16, 16)), rng.random((16, 16))])["texture_radius1_pattern9"]
    assert flat == 0 and rough > 0.2


def test_selection_takes_what_contributes_and_not_its_twin(rng):
    X = pd.DataFrame(rng.normal(size=(200, 12))).add_prefix("x")
    X["x0"], X["x1"] = X.x3, 5.0
    assert list(f.SelectByContribution().fit(X, 3 * X.x3 + X.x7**2 + rng.normal(0, 0.1, 200)).order_) == [0, 7]
    classes = np.where(X.x5 > 0, "up", "down")
    assert list(f.SelectByContribution(1).fit(X, classes).get_feature_names_out()) == ["x5"]


def test_distortion_stays_within_its_limits_and_keeps_the_background(rng):
    images = np.ones((30, 20, 20))
    images[:, 9:11, 9:11] = 0
    varied, labels = f.Distortion(shift=0.1, rotation=30)(images, "labels", rng)
    moved = np.abs(f.Moments().fit_transform(varied)[:, 1:3] - 9.5 / 20)
    assert labels == "labels" and 0.05 < moved.max() < 0.15
    np.testing.assert_allclose(varied[:, 0], 1)
    assert (f.Distortion(0, 0, 0.1)(images, None, rng)[0] - images).std() == pytest.approx(0.1, rel=0.05)


class Recorder(BaseEstimator):
    def fit(self, X, y, groups=None):
        self.seen_ = X, y, groups
        return self

    def predict(self, X):
        return X


def test_copies_are_made_only_in_fit_and_stay_with_their_row(rng):
    images = rng.random((3, 8, 8))
    model = f.WithCopies(make_pipeline(f.Zones(), Recorder()), copies=2).fit(images, ["a", "b", "c"])
    rows, labels, groups = model.estimator_[-1].seen_
    assert list(labels) == list("abc") * 3 and list(groups) == [0, 1, 2] * 3
    assert not np.allclose(rows[:3], rows[3:6])
    np.testing.assert_allclose(model.predict(images), images.reshape(3, -1))


def test_networks_learn_digits_from_features_and_from_distorted_pixels():
    X, y = load_digits(return_X_y=True)
    net = NetClassifier((32,), trainer="adam", max_epochs=20)
    on_features = f.WithCopies(make_pipeline(f.OrientedGradients(), clone(net)), copies=1)
    for model in (on_features, net.set_params(augmentation=Augmentation(function=f.Distortion()))):
        assert model.fit(X[:600:2], y[:600:2]).score(X[1:600:2], y[1:600:2]) > 0.8


def test_symbols_by_standard_tables():
    bits = f.SymbolCodes().fit_transform(["A", "ab", None])
    np.testing.assert_array_equal(bits[0], [0, 1, 0, 0, 0, 0, 0, 1] + [0] * 8)
    assert np.isnan(bits[2]).all()
    assert np.packbits(f.SymbolCodes("gb2312").fit_transform(["啊"]).astype(int)).tolist() == [0xB0, 0xA1]
    assert named(f.SymbolCodes("one_hot"), pl.DataFrame({"s": ["GA", "A"]})).to_dict("list") == {
        "s_1_A": [0, 1],
        "s_1_G": [1, 0],
        "s_2_A": [1, 0],
        "s_2_G": [0, 0],
    }


def test_symbols_by_a_table_of_ones_own():
    coder = f.SymbolCodes({"A": [1, 2], "C": [3, 4]}, length=2, unknown="zeros").fit(pd.Series(["A"]))
    assert coder.transform(["CAC", "?C"]).tolist() == [[3, 4, 1, 2], [0, 0, 3, 4]]


@pytest.mark.parametrize(
    ("transformer", "rows", "later", "message"),
    [
        (f.EvenSamples(9), np.ones((2, 8)), None, "only 8 samples"),
        (f.EvenSamples(), np.ones((2, 8)), np.ones((2, 9)), "9 features"),
        (f.EvenSamples(), [["a"] * 8], None, "finite numbers"),
        (f.Derivative(window=4), np.ones((2, 8)), None, "odd window"),
        (f.FourierBands(9), np.ones((2, 8)), None, "fewer bands"),
        (f.WaveletBands("morl"), np.ones((2, 8)), None, "discrete"),
        (f.Zones(), np.ones((2, 8, 8, 4)), None, "alpha"),
        (f.Zones(), np.ones((2, 30)), None, "Give shape"),
        (f.Zones(), [np.ones((4, 4)), np.ones((5, 5))], None, "differ in size"),
        (f.Zones(), np.ones((2, 4, 6)), np.ones((2, 6, 4)), "Resize"),
        (f.SelectByContribution(), np.ones((2, 8)), None, "needs a target"),
        (f.SymbolCodes(), ["e"], ["é"], "unknown='zeros'"),
        (f.SymbolCodes(), ["e"], ["ee"], "Set length"),
        (f.SymbolCodes("morse"), ["e"], None, "an encoding"),
        (f.SymbolCodes({"a": [1], "b": [1, 2]}), ["a"], None, "equally many"),
    ],
)
def test_mistakes_are_named(transformer, rows, later, message):
    with pytest.raises(InputError, match=message):
        transformer.fit(rows).transform(later)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pywt", None)
    with pytest.raises(InputError, match=r'pywt.*pip install "\.\[features\]"'):
        f.WaveletBands().fit(np.ones((2, 8)))
