"""A study in plain words: the verdict, and whether the rows suffice."""

import numpy as np

from netwright.assess.findings import CLEAR, by_target
from netwright.assess.scores import Scores
from netwright.assess.uncertainty import lead
from netwright.errors import counted
from netwright.explain.connections import networks_in
from netwright.notes import Note
from netwright.report.layout import figure
from netwright.report.study import UNSEEN, Study

RIVAL_WORDS = {"mean": "a plain guess", "linear": "a linear model", "boosted_trees": "boosted trees"}

_FAMILIES = {
    "curved": "A curved network learns a few curves of each number, and takes those as its inputs.",
    "plain": "A plain one takes the numbers as they are scaled.",
    "sparse": "A sparse one is held to few inputs and sharp steps.",
    "Bayesian": "A Bayesian one is small and smooth, and sets its own weight decay.",
    "distilled": "A distilled one also learned from a committee's answers.",
}
_FEWEST_FOR_CONFIDENCE = 10
_Z = 1.96  # standard errors in a 95% interval
_ROWS_A_WEIGHT, _WORTH_MORE_ROWS = 10, 0.03


def share(value: float) -> str:
    """With more decimals as it nears the whole."""
    return f"{value:.{1 if value < 0.995 or value == 1 else 2 if value < 0.9995 else 4}%}"


def series(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def of_target(found: Scores, name: str) -> Scores:
    return dict(found["targets"][name]) if "targets" in found else found


def verdict(study: Study) -> list[list[str]]:
    """For each target: the headline, and the sentences that qualify it."""
    if not (assessment := study.assessment):
        return [
            [
                "This model has no test score.",
                "There were too few rows to set any aside, so nothing here says how it does on new ones.",
            ]
        ]
    paragraphs = []
    for data, prediction, rivals in by_target(assessment.tested, assessment.prediction, assessment.baselines):
        name = data.target.names[0]
        found, error = of_target(assessment.test, name), of_target(assessment.uncertainty, name)
        unit = f" {study.units[name]}" if name in study.units else ""
        sentences = (_of_numbers if data.target.classes is None else _of_classes)(name, unit, len(data), found, error)
        if len(data) < _FEWEST_FOR_CONFIDENCE:
            paragraphs.append([sentences[0], "Those are too few rows to say how it will do on others."])
            continue
        if np.ptp(data.weights):
            sentences.append("Rows count by their weights.")
        if "cost" in prediction.outputs:
            sentences.append("It answers by your threshold or costs, which trade accuracy for cheaper mistakes.")
        standing: dict[str, list[str]] = {}
        theirs = []
        for rival, other in rivals.items():
            own, margin = of_target(assessment.baseline_scores[rival], name), lead(data, prediction, other)
            score = f" ({figure(own['rmse'])}{unit})" if "rmse" in own else ""
            theirs += [f"{RIVAL_WORDS[rival]} {share(own['accuracy'])}"] if "accuracy" in own else []
            words = (
                "clearly better than"
                if margin > CLEAR
                else "clearly worse than"
                if margin < -CLEAR
                else "within chance of"
            )
            standing.setdefault(words, []).append(RIVAL_WORDS[rival] + score)
        subject = (
            f"Beside it, {series(theirs).replace('guess', 'guess got')}. Judged by its probabilities, it is"
            if theirs
            else "It is"
        )
        sentences.append(f"{subject} {', and '.join(f'{words} {series(own)}' for words, own in standing.items())}.")
        if "interval_coverage" in found:
            sentences.append(f"Its 90% intervals held {found['interval_coverage']:.0%} of those rows.")
        paragraphs.append(sentences)
    return paragraphs


def _of_numbers(name: str, unit: str, rows: int, found: Scores, error: Scores) -> list[str]:
    low, high = max(found["rmse"] - _Z * error["rmse"], 0), found["rmse"] + _Z * error["rmse"]
    sentences = [
        f"On {counted(rows, 'unseen row')}, predictions of {name} were typically off by {figure(found['rmse'])}{unit}.",
        f"That is the root mean square error; with 95% confidence it is from {figure(low)} to {figure(high)}{unit}.",
    ]
    if (r2 := found["r2"]) is not None:
        sentences.append(f"The model explains {share(r2) if r2 > 0 else 'none'} of the variation (R² = {r2:.4f}).")
    return sentences


def _of_classes(name: str, _: str, rows: int, found: Scores, error: Scores) -> list[str]:
    right, reach = found["accuracy"], _Z * error["accuracy"]
    low = max(right - (reach if right < 1 else 3 / rows), 0)  # no mistake seen is no proof that there are none
    return [
        f"On {counted(rows, 'unseen row')}, {name} was predicted correctly {share(right)} of the time.",
        f"With 95% confidence that is between {share(low)} and {share(min(right + reach, 1))}.",
        *([f"It left {share(found['undecided'])} undecided, which count as wrong."] if "undecided" in found else []),
    ]


def families(study: Study) -> list[str]:
    """What the leaderboard's words mean."""
    names = " ".join(entry["candidate"] for entry in study.model.record.get("leaderboard", ()))
    return [
        "Layers are listed by their sizes, from inputs to outputs.",
        *(words for name, words in _FAMILIES.items() if name in names),
    ]


def worries(study: Study) -> list[Note]:
    assessment = study.assessment
    every = [
        *(assessment.findings if assessment else ()),
        *study.notes,
        *(assessment.prediction.notes if assessment else ()),
    ]
    return list(dict.fromkeys(note for note in every if note.warning))


def sufficiency(study: Study) -> list[str]:
    model, sentences = study.model, []
    if study.training:
        rows, weights = len(study.training), model.program.only("prediction").n_weights
        others = f", and {model.n_weights - weights:,} more size the intervals" * (model.n_weights > weights)
        networks = counted(networks_in(model), "network")
        counts = f"The table has {counted(rows, 'row')} for {counted(weights, 'weight')} in {networks}{others}."
        if rows >= _ROWS_A_WEIGHT * weights:
            sentences.append(f"{counts} That meets the rule of thumb of ten rows a weight.")
        else:
            sentences.append(f"{counts} That is under the rule of thumb of ten rows a weight, so the errors must tell.")
    is_telling = (
        study.assessment and not study.assessment.doubts and len(study.assessment.tested) >= _FEWEST_FOR_CONFIDENCE
    )
    if is_telling and "training" in study.splits and (study.split_scores[UNSEEN].get("r2") or 0) < 1 - 1e-8:
        measure, word = ("log_loss", "log loss") if model.target.classes else ("rmse", "RMSE")
        name, of = model.target.names[0], f" for {model.target.names[0]}" * (len(model.target.names) > 1)
        seen, unseen = (of_target(study.split_scores[split], name)[measure] for split in ("training", UNSEEN))
        gap = (
            "so it has not learned its rows by heart"
            if unseen < 1.25 * seen
            else "so it knows its own rows better than new ones. Only the second figure counts"
        )
        sentences.append(
            f"The {word}{of} is {figure(seen)} on training rows and {figure(unseen)} on unseen ones, {gap}."
        )
    if study.learning is not None:
        (before, *_), (after, _, gain, error) = study.learning.rows()[-2:]
        change = f"{'cut' if gain > 0 else 'raised'} a quick network's error by {abs(gain):.1%} (± {error:.1%})"
        if gain > max(CLEAR * error, _WORTH_MORE_ROWS):
            advice = "More rows would probably help."
        elif gain + CLEAR * error < 2 * _WORTH_MORE_ROWS:
            advice = "More rows of this kind would help little; better inputs might."
        else:
            advice = "These rows cannot tell whether more would help."
        sentences.append(f"Going from {before:,} to {after:,} rows {change}. {advice}")
        if 2 * after < len(study.data):
            sentences.append(f"The curve ends short of all {len(study.data):,} rows, to save time.")
    return sentences
