"""Models that between them hold every kind of step and task, with rows to try them on."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from netwright import AutoClassifier, AutoRegressor, NetClassifier, NetRegressor, Preparation, load
from netwright.export.plan import Plan
from netwright.model.program import RAW, Program
from netwright.model.steps import Affine, Fill, Function
from netwright.tables.frames import as_table

RELEASED = Path(__file__).with_name("released")
NAMES = ['=1+1 "q" \'s', "a */ b /* ??/", "two\nlines \\", "力矩 (N·m)", "</script>$a_b$ %{ ]", "int", "__proto__"]
LEVELS = ["=A1", "a*", "ab", 'it\'s "x"', "钢 */\nb", "<r>&</r>"]
CLASSES = ["late - minor", "=SUM(1)", "低", 'a "b" \\', "on */ time"]


@dataclass
class Case:
    """`rows` are as an export takes them."""

    estimator: object
    rows: list
    spreads: np.ndarray

    @property
    def expected(self):
        model = self.estimator.model_
        frame = pd.DataFrame(self.rows, dtype=object)
        for column in model.schema.columns:
            if column.kind in ("date", "time"):
                moments = [None if day is None else datetime(1970, 1, 1) + timedelta(day) for day in frame[column.name]]
                frame[column.name] = [
                    own and (own if column.kind == "date" else own.time()).isoformat() for own in moments
                ]
        frame = frame.reindex(columns=list(model.schema.names))
        return model.predict(as_table(frame.infer_objects())).columns()

    def check(self, found, tolerance=1e-5):
        expected, plan = self.expected, Plan(self.estimator.model_)
        assert list(found) == list(expected)
        for result in plan.results:
            own, wanted = found[result.name], expected[result.name]
            if result.kind == "number":
                slack = tolerance * self.spreads[result.column]
                np.testing.assert_allclose(own, wanted, rtol=0, atol=slack, err_msg=result.name)
            else:
                assert list(own) == wanted.tolist(), result.name


def case_for(estimator, y=None, count=20):
    """Rows within the ranges and a little beyond, with gaps, codes for a gap, and unknown categories."""
    plan, rng = Plan(estimator.model_), np.random.default_rng(5)
    raw = np.vstack([plan.ground.rows(count - 4, rng), plan.ground.rows(4, rng, beyond=0.3)])
    raw[1::3] = plan.ground.with_odd_cells(raw[1::3], rng)

    def cell(own, value, number):
        if np.isnan(value) or number == 4 + plan.inputs.index(own) % 3:
            codes = {"category": own.gap_texts, "number": own.gap_numbers}.get(own.kind)
            return codes[-1] if codes and number % 2 == 0 else None
        if own.levels:
            return own.levels[int(value)] if value >= 0 else "never seen"
        if own.kind == "number":
            return float(f"{value:.13g}")
        return round(value * 64) / 64 % (1 if own.kind == "time" else np.inf)

    rows = [
        {own.name: cell(own, value, n) for own, value in zip(plan.inputs, row, strict=True)}
        for n, row in enumerate(raw)
    ]
    rows = [row for row in rows if any(cell is not None for cell in row.values())]  # an empty row is no row
    spreads = np.ones(len(plan.labels)) if plan.labels else plan.spreads if y is None else np.std(y, axis=0)
    return Case(estimator, rows, np.atleast_1d(np.array(spreads)))


def _table(count=240):
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"mass": rng.lognormal(-6, 1, count), "pressure": rng.normal(2e6, 3e5, count), "rig": 14.62})
    x["echo"] = x.pressure / 1e3 + rng.normal(0, 20, count)
    x["alloy"] = rng.choice(["brass", "None", "steel"], count)
    signal = np.log(x.mass) / 2 + 3 + np.tanh((x.pressure - 2e6) / 2e5) + (x.alloy == "steel")
    x.loc[:19, "echo"], x.loc[15:29, "alloy"] = np.nan, None
    return x, (signal + rng.normal(0, 0.05 + 0.1 * (signal > 0.5), count)).rename("wear")


def _classes(y, labels):
    return pd.Series(np.array(labels)[pd.qcut(y, len(labels), labels=False)], name="grade")


def _awkward_names():
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.normal(size=(200, len(NAMES))), columns=NAMES)
    x[NAMES[1]] = rng.choice(LEVELS, 200)
    y = _classes(x[NAMES[0]] + x[NAMES[3]] + (x[NAMES[1]] == "a*"), CLASSES).rename('=y "*/\n')
    return NetClassifier(hidden=(4,), max_epochs=40).fit(x, y), None


def _equation_steps():
    x, y = _table()
    y = np.exp(y)
    preparation = Preparation(transform={"mass": "log", "echo": "cbrt"}, target_transform="log")
    return NetRegressor(hidden=(5,), preparation=preparation).fit(x, y), y


def _compact():
    x, y = _table()
    return AutoRegressor(goal="compact", sizes=[(4,)], limits={"wear": (0, None)}).fit(x, y.clip(0)), y


def _committee():
    x, y = _table()
    y = y + (x.pressure // 1.5e5 % 2)  # steps, so that curves are learned
    return AutoRegressor(max_weights=6_000).fit(x, y), y


def _committee_of_classes():
    x, y = _table()
    return AutoClassifier(max_weights=4_000).fit(x, _classes(y, CLASSES)), None


def _three_targets():
    x, y = _table()
    y = pd.DataFrame({"small": 1e-3 * y, "middle": np.sin(y), "large": 1e6 * y**2})
    return AutoRegressor(goal="compact", sizes=[(6, 3)]).fit(x, y), y


def _two_classes_with_costs():
    x, y = _table()
    return AutoClassifier(goal="compact", sizes=[(3,)], threshold=0.2).fit(x, y > 0.5), None


def _five_classes():
    x, y = _table()
    return AutoClassifier(goal="compact", sizes=[(3,)]).fit(x, _classes(y, [10, 20, 30, 40, 50])), None


def _single_precision():
    x = pd.DataFrame({"x": 1e7 + np.random.default_rng(2).random(200)})
    y = np.sin(6 * (x.x - 1e7)).rename("y")
    return NetRegressor(hidden=(8,)).fit(x, y), y


def _dates_and_codes():
    x, y = _table()
    rng = np.random.default_rng(3)
    x["day"] = pd.Timestamp("2021-03-01") + pd.to_timedelta(rng.integers(0, 900, len(x)), "D")
    x["clock"] = [f"{hour:02}:30:00" for hour in rng.integers(0, 24, len(x))]
    x["gear"] = rng.choice(["1", "2", "3.5"], len(x))
    preparation = Preparation(roles={"gear": "category"}, scaling="sigmoid", target_scaling="sigmoid")
    estimator = NetRegressor(hidden=(17, 5), activation=("relu", "logistic"), max_epochs=30, preparation=preparation)
    model = estimator.fit(x, y).model_
    schema = replace(model.schema, missing={"": ["-999"], "alloy": ["unrecorded"]})
    return estimator._adopt(replace(model, schema=schema)), y


def _standardised():
    x, y = _table()
    x = pd.DataFrame(np.random.default_rng(4).normal(size=(len(x), 5)), columns=list("abcde"))
    estimator = NetRegressor(hidden=(2,), max_epochs=3).fit(x, y)
    node = RAW.then(Fill(np.arange(5), np.arange(5.0)), Function("standardise"), Affine(np.eye(5, 1) - 0.3, np.ones(1)))
    program = Program.of(estimator.model_.program.nodes() | {"prediction": node})
    return estimator._adopt(replace(estimator.model_, program=program)), y


_MADE = {
    maker.__name__[1:]: maker
    for maker in (
        *(_awkward_names, _equation_steps, _compact, _committee, _committee_of_classes, _three_targets),
        *(_two_classes_with_costs, _five_classes, _single_precision, _dates_and_codes, _standardised),
    )
}
CASES = [*_MADE, *sorted(path.stem for path in RELEASED.glob("*.netwright"))]


@cache
def case(name):
    return case_for(*_MADE[name]()) if name in _MADE else case_for(load(RELEASED / f"{name}.netwright"))
