"""An assessment in a few plain lines."""

from netwright.assess.scores import Scores

_LABELS = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "accuracy": "accuracy", "log_loss": "log loss"}


def score_lines(rivals: dict[str, Scores], title: str = "") -> list[str]:
    """A table with a row for each rival, or one such table for each target. The first rival is the network."""
    first = next(iter(rivals.values()))
    if "targets" in first:
        each = ({rival: found["targets"][name] for rival, found in rivals.items()} for name in first["targets"])
        return [line for name, own in zip(first["targets"], each, strict=True) for line in score_lines(own, name)]
    keys = [key for key in _LABELS if key in first]
    rows = [[title, *(_LABELS[key] for key in keys)]]
    rows += [[rival, *(_figure(key, found[key]) for key in keys)] for rival, found in rivals.items()]
    width = max(len(row[0]) for row in rows)
    lines = [f"  {row[0]:<{width}}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows]
    if "interval_coverage" in first:
        lines.append(f"  The 90% intervals held {first['interval_coverage']:.1%} of those rows.")
    if "undecided" in first:
        lines.append(f"  It left {first['undecided']:.1%} of those rows undecided, which count as wrong.")
    return lines


def _figure(key: str, value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}" if key in ("rmse", "mae") else f"{value:z.4f}"
