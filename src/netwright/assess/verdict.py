"""The assessment in a few plain lines."""

from netwright.assess.assessment import Assessment
from netwright.assess.scores import Scores
from netwright.model.model import Model
from netwright.tables.dataset import Dataset

_LABELS = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "accuracy": "accuracy", "log_loss": "log loss"}


def verdict(data: Dataset, model: Model, assessment: Assessment | None) -> str:
    made = (
        f"A model of {', '.join(data.target.names)} with {model.program.n_weights:,} weights, from {len(data):,} rows."
    )
    if assessment is None:
        return f"{made}\nIt has no test score, because the fit was interrupted."
    lines = [made, f"Scores on {len(assessment.tested):,} unseen rows, by {assessment.method}:"]
    rivals = {"netwright": assessment.test, **assessment.baseline_scores}
    if "targets" not in assessment.test:
        return "\n".join([*lines, *_table("", rivals)])
    for name in data.target.names:
        lines += _table(name, {rival: found["targets"][name] for rival, found in rivals.items()})
    return "\n".join(lines)


def _table(title: str, rivals: dict[str, Scores]) -> list[str]:
    keys = [key for key in _LABELS if key in rivals["netwright"]]
    rows = [[title, *(_LABELS[key] for key in keys)]]
    rows += [[rival, *(_figure(key, found[key]) for key in keys)] for rival, found in rivals.items()]
    width = max(len(row[0]) for row in rows)
    return [f"  {row[0]:<{width}}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows]


def _figure(key: str, value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}" if key in ("rmse", "mae") else f"{value:.4f}"
