import numpy as np
import pandas as pd
import polars as pl
import pytest

from netwright import Hopfield, InputError, NetwrightWarning


def test_hebbs_weights_and_energy_by_hand():
    memory = Hopfield("hebb").fit([[1, -1, 1, 1], [1, -1, -1, -1]])
    expected = np.array([[0, -2, 0, 0], [-2, 0, 0, 0], [0, 0, 0, 2], [0, 0, 2, 0]]) / 4
    np.testing.assert_allclose(memory.weights_, expected)
    assert memory.energy([1, -1, 1, 1]) == pytest.approx(-1)
    assert memory.energy([[1, 1, 1, 1], [1, 1, 1, -1]]) == pytest.approx([0, 1])


@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse"])
@pytest.mark.parametrize("values", [(-1, 1), (0, 1), (False, True)])
def test_damaged_images_come_back_in_their_own_coding(rng, rule, values):
    on = rng.random((4, 10, 12)) < 0.5
    patterns, probes = (np.array(values)[cells.astype(int)] for cells in (on, on ^ (rng.random(on.shape) < 0.15)))
    memory = Hopfield(rule).fit(patterns)
    np.testing.assert_array_equal(memory.recall(probes), patterns, strict=True)
    np.testing.assert_array_equal(memory.recall(probes[2]), patterns[2], strict=True)


def test_unknown_cells_are_filled_and_known_ones_can_be_held(rng):
    patterns = rng.integers(0, 2, (5, 100))
    memory, hidden = Hopfield().fit(pd.DataFrame(patterns)), np.tile(np.arange(100) >= 40, (5, 1))
    with_nan = np.where(hidden, np.nan, patterns)
    for probes in (
        with_nan,
        pl.DataFrame(with_nan),
        np.where(hidden, None, patterns),
        np.ma.array(patterns, mask=hidden),
    ):
        np.testing.assert_array_equal(memory.recall(probes), patterns)
    with_nan[:, 0] = 1 - with_nan[:, 0]
    np.testing.assert_array_equal(memory.recall(with_nan, hold_known=True)[:, 0], with_nan[:, 0])
    np.testing.assert_array_equal(memory.recall(with_nan), patterns)


def test_recall_lowers_the_energy_and_a_seed_gives_one_result_alone_or_in_a_batch(rng):
    memory, probes = Hopfield("hebb").fit(rng.choice([-1, 1], (12, 60))), rng.choice([-1, 1], (10, 60))
    rested = memory.recall(probes)
    assert (memory.energy(rested) < memory.energy(probes)).all()
    np.testing.assert_array_equal(memory.recall(rested), rested)
    np.testing.assert_array_equal([memory.recall(probe) for probe in probes], rested)
    assert (memory.set_params(random_state=1).recall(probes) != rested).any()
    with pytest.warns(NetwrightWarning, match="max_sweeps"):
        memory.set_params(max_sweeps=1).recall(probes)


def test_only_the_pseudo_inverse_holds_patterns_that_are_alike(rng):
    patterns = rng.random((8, 100)) < 0.15
    with pytest.warns(NetwrightWarning, match="pseudo_inverse"):
        assert not Hopfield("hebb").fit(patterns).stable_.any()
    np.testing.assert_array_equal(Hopfield().fit(patterns).recall(patterns), patterns)


@pytest.mark.parametrize(("load", "least", "most"), [(0.11, 0.95, 1), (0.138, 0.6, 1), (0.2, 0, 0.2)])
def test_hebbs_rule_breaks_down_past_its_capacity(rng, load, least, most):
    patterns = rng.choice([-1, 1], (round(load * 1_000), 1_000))
    recalled = Hopfield("hebb").fit(patterns).recall(patterns[:30])
    assert least <= ((recalled == patterns[:30]).mean(axis=1) > 0.95).mean() <= most


@pytest.mark.parametrize(
    ("patterns", "probe", "message"),
    [
        ([1, -1], None, r"\[pattern\]"),
        ([[0, 255]], None, "grey levels"),
        ([[1, np.nan]], None, "Fill any gaps"),
        ([["a", "b"]], None, "numbers or booleans"),
        ([[1, 0, 1]], [1, 0], "shape"),
        ([[1, 0, 1]], [1, -1, 1], "Use 0 and 1"),
    ],
)
def test_mistakes_are_named(patterns, probe, message):
    with pytest.raises(InputError, match=message):
        Hopfield().fit(patterns).recall(probe)
