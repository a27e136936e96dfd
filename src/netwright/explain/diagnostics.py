"""How predictions differ from the truth, beyond the few scores."""

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve

from netwright.assess.assessment import Assessment
from netwright.assess.scores import row_losses
from netwright.model.model import UNDECIDED, Prediction
from netwright.model.program import RAW, Program
from netwright.model.steps import scale
from netwright.tables.categories import read_text
from netwright.tables.cells import spelled
from netwright.tables.dataset import Dataset

_COVERAGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_FEWEST_IN_A_BIN = 10
_WORST, _POINTS, _BINS, _MOST_CELLS = 10, 120, 10, 2_000_000


def predictions(split: str, data: Dataset, prediction: Prediction) -> pl.DataFrame:
    """For numbers: a row for each target and row."""
    common = {"split": split, "row": data.table.row_numbers}
    return pl.concat(
        pl.DataFrame({"target": name, **common, "measured": truth, "predicted": own, "residual": truth - own})
        for name, truth, own in zip(data.target.names, data.y.T, prediction.values.T, strict=True)
    )


def interval_coverage(assessment: Assessment) -> pl.DataFrame | None:
    """The share of the tested rows that intervals of each width held."""
    data, outputs = assessment.tested, assessment.prediction.outputs
    if "spread" not in outputs:
        return None
    count, both = data.y.shape[1], np.hstack([outputs["prediction"], outputs["spread"]])
    halves = RAW.then(scale(count)), RAW.then(scale(np.arange(count, 2 * count)))
    rows = []
    for coverage in _COVERAGES:
        inside = np.zeros(data.y.shape, bool)
        for fold, model in enumerate(assessment.models, 1):
            assert model.intervals
            own = assessment.folds == fold
            bounds = Program.of(model.intervals.bounds(*halves, coverage)).run(both[own])
            inside[own] = (bounds["lower"] <= data.y[own]) & (data.y[own] <= bounds["upper"])
        held = np.average(inside, axis=0, weights=data.weights).tolist()
        rows += [(name, coverage, share) for name, share in zip(data.target.names, held, strict=True)]
    return pl.DataFrame(rows, ["target", "meant", "held"], orient="row")


def worst_rows(data: Dataset, prediction: Prediction, names: list[str]) -> pl.DataFrame:
    """Those with the largest loss: the truth, the answer, and these inputs."""
    rows = np.argsort(-row_losses(data, prediction), kind="stable")[:_WORST]
    own = Prediction(data.target, {name: values[rows] for name, values in prediction.outputs.items()})
    columns = {data.table.row_word: pl.Series(data.table.row_numbers[rows])}
    answers = own.columns()
    for place, name in enumerate(data.target.names):
        truth = data.y[rows, place] if data.target.classes is None else np.array(data.target.classes)[data.y[rows]]
        columns |= {f"measured_{name}": pl.Series(truth), f"predicted_{name}": pl.Series(answers[f"predicted_{name}"])}
    if data.target.classes is not None:
        columns["probability_of_the_truth"] = pl.Series(own.values[np.arange(rows.size), data.y[rows]])
    table = data.table.take(rows)
    return pl.DataFrame(columns | {name: read_text(spelled(table, name)) for name in names if name not in columns})


def confusion(data: Dataset, prediction: Prediction) -> pl.DataFrame:
    """The `rows` for each true class and answer that occurs."""
    labels = np.array([*map(str, data.target.classes or ()), UNDECIDED])
    pairs, counts = np.unique(
        [data.y, np.where(prediction.undecided, labels.size - 1, prediction.choices)], axis=1, return_counts=True
    )
    return pl.DataFrame({"true": labels[pairs[0]], "predicted": labels[pairs[1]], "rows": counts})


def class_tables(data: Dataset, prediction: Prediction) -> dict[str, pl.DataFrame]:
    """Each class against the rest: its scores, its ROC curve and its precision-recall curve."""
    step = -(-prediction.values.size // _MOST_CELLS)
    answers, weights = np.where(prediction.undecided, -1, prediction.choices), data.weights
    scores, curves = [], {"roc": list[pl.DataFrame](), "precision_recall": list[pl.DataFrame]()}
    for place, label in enumerate(map(str, data.target.classes or ())):
        true, said = data.y == place, answers == place
        hits, had, given = (float(weights[own].sum()) for own in (true & said, true, said))
        row = {"class": label, "rows": int(true.sum()), "precision": hits / given if given else None}
        row |= {"recall": hits / had if had else None, "f1": 2 * hits / (had + given) if had else None}
        scores.append(row | {"roc_auc": None, "average_precision": None})
        sample, kept = (true[::step], prediction.values[::step, place]), {"sample_weight": weights[::step]}
        if sample[0].any() and not sample[0].all():
            scores[-1] |= {
                "roc_auc": roc_auc_score(*sample, **kept),
                "average_precision": average_precision_score(*sample, **kept),
            }
            false_alarms, found, _ = roc_curve(*sample, **kept)
            precision, recall, _ = precision_recall_curve(*sample, **kept)
            curves["roc"].append(_thinned(label, false_positive_rate=false_alarms, true_positive_rate=found))
            curves["precision_recall"].append(_thinned(label, recall=recall, precision=precision))
    return {"classes": pl.DataFrame(scores, infer_schema_length=None)} | {
        n: pl.concat(own) for n, own in curves.items() if own
    }


def _thinned(label: str, **axes: np.ndarray) -> pl.DataFrame:
    """At even distances along the curve."""
    along = np.r_[0, np.cumsum(sum(np.abs(np.diff(values)) for values in axes.values()))]
    kept = np.unique(np.minimum(np.searchsorted(along, np.linspace(0, along[-1], _POINTS)), along.size - 1))
    return pl.DataFrame({"class": label, **{name: values[kept] for name, values in axes.items()}})


def calibration(data: Dataset, prediction: Prediction) -> pl.DataFrame:
    """In bins: the `stated` probability of the second of two classes, or of the likeliest; and the share observed."""
    two = prediction.values.shape[1] == 2
    classes = np.ones(len(data), np.int64) if two else prediction.values.argmax(axis=1)
    stated = prediction.values[np.arange(len(data)), classes]
    count = int(np.clip(len(data) // 40, 3, _BINS))
    bins = np.minimum((stated * count).astype(np.int64), count - 1)
    sizes = np.bincount(bins)
    full = np.flatnonzero(sizes >= min(_FEWEST_IN_A_BIN, int(sizes.max())))
    bins = np.abs(np.arange(count)[:, None] - full).argmin(axis=1)[bins]  # a thin bin joins the nearest full one
    total, said, came = (np.bincount(bins, data.weights * own) for own in (1.0, stated, data.y == classes))
    return pl.DataFrame({"stated": said / total, "observed": came / total, "rows": np.bincount(bins)})
