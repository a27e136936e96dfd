"""From raw inputs to a network's inputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.errors import counted
from netwright.model.program import RAW, Node, evaluate, joined
from netwright.model.steps import Clip, Fill, Gaps, Lookup, Project, scale
from netwright.notes import Note
from netwright.prepare.cycles import periods, waves
from netwright.prepare.recipe import PLAIN, Recipe
from netwright.prepare.redundancy import components_for, principal_axes
from netwright.prepare.scaling import Scaling, quantile
from netwright.prepare.transforms import Transform, Transforms, chosen_transform
from netwright.tables.categories import UNKNOWN
from netwright.tables.schema import Column, Schema, is_constant

_INDICATOR_SPREAD, _RARE = 0.5, 0.02
_SAMPLE_CELLS, _ENOUGH_VALUES = 5_000_000, 50_000


@dataclass(frozen=True, eq=False)
class Coding:
    """A node that gives network inputs, and for each of those the raw column that it comes from."""

    node: Node
    origins: Indices

    @property
    def width(self) -> int:
        return self.origins.size


def side_by_side(*codings: Coding) -> Coding:
    parts = [coding for coding in codings if coding.width] or [codings[0]]
    return Coding(joined(*(part.node for part in parts)), np.concatenate([part.origins for part in parts]))


class InputCoder:
    """Learns the training columns once, and offers them in the codings that different networks want.

    `filled` gives the numbers without gaps, after any transforms or as principal components; `sorted_values` are its
    columns. Every coding has those numbers, then the cycles of dates, a flag for each number that had gaps, and the
    categories. A scaling that the user has chosen takes the place of the coding's own.
    """

    def __init__(self, schema: Schema, raw: Doubles, recipe: Recipe = PLAIN) -> None:
        numeric = [place for place, column in enumerate(schema.columns) if column.levels is None]
        known = {place: _ordered(raw[:, place]) for place in numeric}
        varies = {place: values.size and not is_constant(values[[0, -1]]) for place, values in known.items()}
        known = {place: values for place, values in known.items() if varies[place] or recipe.keep_constant}
        self.numbers, self.sorted_values = np.array(list(known), np.int64), list(known.values())
        self.filled = RAW.then(Fill(self.numbers, np.array([quantile(values, 0.5) for values in known.values()])))
        self.notes: list[Note] = []
        self._schema, self._raw = schema, raw
        names = [schema.columns[place].name for place in known]
        self._chosen = [recipe.scalings.get(name) for name in names]
        self._cycles = self._cycle_coding()
        if recipe.transforms:
            self._transform(names, [recipe.transforms.get(name, "none") for name in names])
        self._as_components = bool(recipe.components and names)
        if recipe.components and names:
            self._take_components(recipe.components)
        gappy = np.array([place for place in numeric if schema.columns[place].has_gaps], np.int64)
        self._gaps = Coding(RAW.then(Gaps(gappy)), gappy)
        self._gap_shares = np.isnan(raw[:, gappy]).mean(axis=0)
        self._level_shares = {
            place: _level_shares(raw[:, place], len(column.levels))
            for place, column in enumerate(schema.columns)
            if column.levels is not None
        }

    def _cycle_coding(self) -> Coding:
        kinds = [self._schema.columns[place].kind for place in self.numbers]
        found = [
            (at, length)
            for at, own in enumerate(map(periods, kinds, self.sorted_values, strict=True))
            for length in own
        ]
        columns = [at for at, _ in found]
        return Coding(
            self.filled.then(*waves(columns, [length for _, length in found])), self.numbers[columns].repeat(2)
        )

    def _transform(self, names: list[str], wanted: list[str]) -> None:
        each = list(map(chosen_transform, wanted, names, self.sorted_values, strict=True))
        self.filled = Transforms(each).forward(self.filled)
        shaped = (
            Transforms([one]).of(values[:, None])[:, 0] for one, values in zip(each, self.sorted_values, strict=True)
        )
        self.sorted_values = list(shaped)
        for automatic, reason in ((False, "you asked for that"), (True, "that leaves the least skew")):
            own = [
                one if (name == "auto") == automatic else Transform() for one, name in zip(each, wanted, strict=True)
            ]
            self.notes += Transforms(own).notes(names, reason)

    def _take_components(self, wanted: float) -> None:
        scaled = self.scaling("zscore")(self.filled)
        scores = self.sample_of(scaled)
        variances, axes = principal_axes(scores - scores.mean(axis=0))
        count = components_for(variances, wanted)
        self.filled = scaled.then(Project(axes[:, :count].copy(), -scores.mean(axis=0) @ axes[:, :count]))
        decision = f"Replaced {counted(self.numbers.size, 'number')} by {counted(count, 'principal component')}"
        self.notes.append(Note(decision, f"they hold {variances[:count].sum() / variances.sum():.2%} of the variance"))
        self.sorted_values = list(np.sort(evaluate(self.filled, self._raw).T))
        self.numbers, self._chosen = self.numbers[:count], [None] * count  # each needs an origin of its own

    def sample_of(self, node: Node) -> Doubles:
        """A node's values for rows spread over the table, few enough for the algebra of their columns."""
        rows = max(_SAMPLE_CELLS // max(self._raw.shape[1], 1), 500)
        return evaluate(node, self._raw[:: -(-len(self._raw) // min(rows, 20_000))])

    def scaling(self, usual: str) -> Scaling:
        return Scaling.of([name or usual for name in self._chosen], self.sorted_values)

    @cached_property
    def _standard_scaling(self) -> Scaling:
        return self.scaling("zscore")

    @cached_property
    def robust_scaling(self) -> Scaling:
        return self.scaling("robust")

    @cached_property
    def z_scores(self) -> Coding:
        """The numbers alone, whatever scaling the user has chosen."""
        own = Scaling.of(["zscore"] * self.numbers.size, self.sorted_values) if any(self._chosen) else None
        return Coding(own(self.filled), self.numbers) if own else self._standard_numbers

    @cached_property
    def _standard_numbers(self) -> Coding:
        return Coding(self._standard_scaling(self.filled), self.numbers)

    @cached_property
    def plain_indicators(self) -> list[Coding]:
        return [self._cycles, self._gaps, *self._categories(even=False)]

    @cached_property
    def standard(self) -> Coding:
        """Numbers as z-scores, and indicators of 0 or 1."""
        return side_by_side(self._standard_numbers, *self.plain_indicators)

    @property
    def standard_names(self) -> list[str]:
        """What each input of the standard coding is."""
        columns = self._schema.columns
        names = [columns[place].name for place in self.numbers]
        if self._as_components:
            names = [f"component {place + 1}" for place in range(len(names))]
        names += [f"{columns[at].name}, wave {place + 1}" for place, at in enumerate(self._cycles.origins)]
        names += [f"{columns[place].name} is missing" for place in self._gaps.origins]
        for place, shares in self._level_shares.items():
            column, missing = columns[place], [f"{columns[place].name} is missing"]
            own = [column.name] if column.codes else [f"{column.name} = {level}" for level in column.levels or ()]
            own += missing * (shares.size > len(column.levels or ()))
            names += own[-1:] if shares.size == 2 and not column.codes else own
        return names

    @cached_property
    def bounded(self) -> Coding:
        """The same, but a number stops at one whole range beyond the training rows', as one wild cell should."""
        ends = np.array([values[[0, -1]] for values in self.sorted_values]).reshape(-1, 2).T
        low, high = evaluate(self._standard_scaling(RAW), ends)
        numbers = self._standard_numbers.node.then(Clip(2 * low - high, 2 * high - low))
        return side_by_side(Coding(numbers, self.numbers), *self.plain_indicators)

    @cached_property
    def robust(self) -> Coding:
        return side_by_side(self.clipped(np.arange(self.numbers.size)), *self.even_indicators)

    def clipped(self, which: Indices) -> Coding:
        """Some of the numbers, centred on the median, over the interquartile range, and clipped smoothly to ±3."""
        return Coding(self.robust_scaling(self.filled, which), self.numbers[which])

    @cached_property
    def even_indicators(self) -> list[Coding]:
        """Centred, and scaled so that a rare level is heard about as well as a common one."""
        shares = self._gap_shares
        gaps = self._gaps.node.then(scale(shares.size, shares, _evening_gain(shares * (1 - shares))))
        return [self._cycles, Coding(gaps, self._gaps.origins), *self._categories(even=True)]

    def _categories(self, even: bool) -> list[Coding]:
        codings = []
        for place, shares in self._level_shares.items():
            column = self._schema.columns[place]
            seen = _ranks(column, shares) if column.codes else _indicators(shares, even)
            # A row for each level, a gap and an unknown level. One that training did not see gets the average row.
            table = np.vstack([seen, *[shares @ seen] * (len(column.levels or ()) + 2 - shares.size)])
            codings.append(Coding(RAW.then(Lookup(place, table)), np.full(table.shape[1], place)))
        return codings


def _ordered(values: Doubles) -> Doubles:
    """The known values in order. Of very many, the ends and evenly spaced ones between, which say as much."""
    ordered = np.sort(values[~np.isnan(values)])
    if (step := ordered.size // _ENOUGH_VALUES) < 2:
        return ordered
    return np.r_[ordered[0], ordered[step // 2 :: step], ordered[-1]]


def _indicators(shares: Doubles, even: bool) -> Doubles:
    seen = np.array([[0.0 if even else -1.0], [1.0]]) if shares.size == 2 else np.eye(shares.size)
    return (seen - shares @ seen) * _evening_gain(shares @ seen * (1 - shares @ seen)) if even else seen


def _ranks(column: Column, shares: Doubles) -> Doubles:
    """An ordered category's numbers as z-scores, and a flag for a gap if it had any."""
    codes = np.array(column.codes)
    centred = codes - np.average(codes, weights=shares[: codes.size] + 1e-12)
    scores = centred / max(np.sqrt(shares[: codes.size] @ centred**2), 0.2 * centred.std())
    return scores[:, None] if shares.size == codes.size else np.block([[scores[:, None], 0 * scores[:, None]], [0, 1]])


def _evening_gain(variances: Doubles) -> Doubles:
    return _INDICATOR_SPREAD / np.sqrt(variances + _RARE)


def _level_shares(codes: Doubles, n_levels: int) -> Doubles:
    """The share of the rows at each level, and with a gap if any has one."""
    gaps = np.isnan(codes)
    places = np.where(gaps, n_levels, codes)[codes != UNKNOWN].astype(np.int64)
    return np.bincount(places, minlength=n_levels + int(gaps.any())) / places.size
