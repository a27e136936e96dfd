"""Every number in a report, as tables. Figures and prose only render them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.assess.assessment import Assessment
from netwright.assess.scores import Scores, scores
from netwright.control import Control
from netwright.design.timing import with_timings
from netwright.explain import diagnostics
from netwright.explain.connections import connection_weights
from netwright.explain.importance import permutation_importance
from netwright.explain.interchangeable import interchangeable_groups
from netwright.explain.learning import learning_curve
from netwright.explain.responses import response_curves
from netwright.model.ground import Ground
from netwright.model.model import Model, Prediction
from netwright.notes import Note
from netwright.tables.dataset import VALIDATION, Dataset

UNSEEN = "unseen"
MOST_TARGETS = 4  # that get figures

_SAMPLE_CELLS, _RESPONSES = 150_000, 6


@dataclass(frozen=True, eq=False)
class Study:
    """Of a model, with the rows that trained it, its assessment, or both.

    `command` repeats the run, and `settings` are the options that differ from the defaults.
    """

    model: Model
    training: Dataset | None
    assessment: Assessment | None
    units: Mapping[str, str]
    command: str
    settings: str
    guesses: tuple[Note, ...] = ()
    n_jobs: int = -1
    control: Control = field(default_factory=Control)

    def label(self, name: str) -> str:
        return f"{name} ({self.units[name]})" if name in self.units else name

    @property
    def notes(self) -> list[Note]:
        return [*self.guesses, *self.model.notes]

    @property
    def data(self) -> Dataset:
        rows = self.training or (self.assessment and self.assessment.tested)
        assert rows
        return rows

    @cached_property
    def _sample(self) -> Dataset:
        return self.data.at_most(_SAMPLE_CELLS, np.random.default_rng(0))

    @cached_property
    def raw(self) -> Doubles:
        return self.model.schema.encode(self._sample.table)

    @cached_property
    def ordinary_row(self) -> Doubles:
        """The real row nearest to the typical values, which together may be a mix that never occurs."""
        ground = Ground.of(self.model)
        gaps = np.abs(self.raw - ground.typical) / np.where(ground.high > ground.low, ground.high - ground.low, 1)
        row = self.raw[np.nan_to_num(np.where(ground.is_category, 0.3 * (gaps != 0), gaps), nan=1).sum(axis=1).argmin()]
        return np.where(np.isnan(row) | (ground.is_category & (row < 0)), ground.typical, row)

    @cached_property
    def splits(self) -> dict[str, tuple[Dataset, Prediction]]:
        """The unseen rows; and a sample of those that the final model learned from."""
        found = {UNSEEN: (self.assessment.tested, self.assessment.prediction)} if self.assessment else {}
        if self.training:
            sample = self._sample
            held = np.zeros(len(sample), bool) if sample.subsets is None else sample.subsets == VALIDATION
            for name, own in (("validation", held), ("training", ~held)):
                if len(rows := sample.take(np.flatnonzero(own))):
                    found[name] = rows, self.model.predict(rows.table, self.model.answers)
        return found

    @cached_property
    def split_scores(self) -> dict[str, Scores]:
        return {name: scores(*own) for name, own in self.splits.items()}

    @cached_property
    def _groups(self) -> list[list[str]]:
        return interchangeable_groups(self.model.schema, self.raw[:2_000])

    @cached_property
    def importance(self) -> pl.DataFrame | None:
        if not self.assessment or not self.model.schema.columns:
            return None
        read = {own.name for model in (self.model, *self.assessment.models) for own in model.schema.columns}
        names = [name for name in self.model.schema.names if name in read]
        return permutation_importance(self.assessment, names, self._groups, self.n_jobs)

    def ranked_inputs(self, target: str | None = None) -> list[str]:
        """Those that the model reads, most important first."""
        names = dict.fromkeys(column.name for column in self.model.schema.columns)
        if self.importance is None:
            return list(names)
        ranked = self.importance.filter(~pl.col("together"), pl.col("target") == (target or self.model.target.names[0]))
        return list(dict.fromkeys([*(name for name in ranked["column"] if name in names), *names]))

    @cached_property
    def responding(self) -> dict[str, list[str]]:
        """For each target, the inputs that get a response curve."""
        targets = self.model.target.names[:MOST_TARGETS]
        return {
            name: self.ranked_inputs(name)[: max(_RESPONSES // len(targets), 2) + (len(targets) == 2)]
            for name in targets
        }

    @cached_property
    def learning(self) -> pl.DataFrame | None:
        quiet = Control(deadline=self.control.deadline)  # it runs beside the drawing, which reports the progress
        return learning_curve(self.training, self.model.schema, self.n_jobs, quiet) if self.training else None

    @cached_property
    def curves(self) -> dict[str, Any] | None:
        """Of the network with most say: the losses by epoch, and the one that was kept."""
        record = self.model.record
        if "loss_curve" in record:
            own = {"training": record["loss_curve"], "validation": record["validation_loss_curve"]}
            record = {"training_curves": own | {"candidate": None, "best_epoch": record["best_epoch"]}}
        curves = record.get("training_curves")
        return curves if curves and len(curves["training"]) > 1 else None

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """All but the learning curve, which needs training."""
        model, assessment, record = self.model, self.assessment, self.model.record
        responding = list(dict.fromkeys(name for own in self.responding.values() for name in own))
        found: dict[str, pl.DataFrame | None] = {
            "scores": self._scores(),
            "importance": self.importance,
            "connection_weights": connection_weights(model),
            "responses": response_curves(model, self.raw, responding) if responding else None,
        }
        if "leaderboard" in record:
            found["leaderboard"] = pl.DataFrame(with_timings(record["leaderboard"]), infer_schema_length=None)
        if curves := self.curves:
            epochs = np.arange(len(curves["training"])) + 1
            losses = {
                name: pl.Series(curves[name] or [None] * epochs.size, dtype=pl.Float64)
                for name in ("training", "validation")
            }
            found["training_curves"] = pl.DataFrame({"epoch": epochs, **losses, "kept": epochs == curves["best_epoch"]})
        judged = next(iter(self.splits.values()))
        found["worst_rows"] = diagnostics.worst_rows(
            *judged, [n for n in self.ranked_inputs()[:5] if n in judged[0].table.names]
        )
        if model.target.classes is None:
            found["predictions"] = pl.concat(diagnostics.predictions(name, *own) for name, own in self.splits.items())
            found["coverage"] = diagnostics.interval_coverage(assessment) if assessment else None
        else:
            found |= {"confusion": diagnostics.confusion(*judged), "calibration": diagnostics.calibration(*judged)}
            found |= diagnostics.class_tables(*judged)
        return {name: table for name, table in found.items() if table is not None}

    def _scores(self) -> pl.DataFrame:
        each = {("netwright", name): found for name, found in self.split_scores.items()}
        if assessment := self.assessment:
            unseen = {
                "netwright": assessment.test,
                "standard_error": assessment.uncertainty,
                **assessment.baseline_scores,
            }
            each = {(name, UNSEEN): found for name, found in unseen.items()} | each
        rows = [
            {
                "target": target,
                "model": name,
                "rows": split,
                **(found["targets"][target] if "targets" in found else found),
            }
            for target in self.model.target.names
            for (name, split), found in each.items()
        ]
        return pl.DataFrame(rows, infer_schema_length=None)
