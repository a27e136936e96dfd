import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netwright import NetClassifier, NetRegressor
from netwright.design.splits import folds, hold_out


@given(st.lists(st.integers(0, 12), min_size=2, max_size=80).filter(lambda g: len(set(g)) > 1), st.booleans())
def test_splits_partition_the_rows_and_keep_groups_whole(groups, grouped):
    groups, rng = np.array(groups), np.random.default_rng(0)
    data = NetRegressor().dataset(groups[:, None], groups, groups=groups if grouped else None)
    splits = folds(data, 5, rng)
    assert sorted(np.concatenate([split.held_out for split in splits])) == list(range(len(groups)))
    for training, held in [*splits, hold_out(data, 0.2, rng)]:
        assert min(training.size, held.size) > 0
        assert sorted([*training, *held]) == list(range(len(groups)))
        assert not (grouped and set(groups[training]) & set(groups[held]))


def test_each_part_gets_its_share_of_each_class(rng):
    y = np.repeat([0, 1, 2], [70, 20, 10])
    data = NetClassifier().dataset(y[:, None], y)
    for _, held in [*folds(data, 5, rng), hold_out(data, 0.2, rng)]:
        assert np.bincount(y[held]).tolist() == [14, 4, 2]


def test_long_group_numbers_stay_apart():
    data = NetRegressor().dataset(np.eye(20), np.arange(20), groups=np.arange(20) + 202401011200000000)
    assert np.unique(data.groups).size == 20
