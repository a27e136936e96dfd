"""The kinds of network that a series' design tries."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.engine.recurrence import Shape
from netwright.series.lags import Lags
from netwright.train.through_time import Schedule

FAMILIES = ("auto", "narx", "elman", "jordan")
MANY_ROWS = 3_000

_MEMORY = 15  # steps, of an Elman network's slowest context in free run; slow plants are far easier to learn so


class _Regime(NamedTuple):
    decay: float
    direct_decay: float
    rate: float
    window: int  # steps, in free run
    patience: float  # a factor on the length of training
    size: float = 1.0  # on the number of units
    handicap: float = 1.0  # and on a trial's error in free run, which flatters flexible networks beside new records


_FIRM = _Regime(2.0, 2.0, 0.01, 100, 0.6)
_SMALL = _Regime(0.6, 2.0, 0.003, 250, 1.1, size=0.5, handicap=0.8)
_STEADY = _Regime(0.2, 2.0, 0.003, 150, 1.2)
_LOOSE = _Regime(0.05, 0.0, 0.01, 150, 1.5, handicap=1.15)


@dataclass(frozen=True)
class Recipe:
    """With no schedule, least squares."""

    family: str
    lags: Lags
    units: int = 0
    schedule: Schedule | None = None
    length: int = 1
    memory: int = 1

    def shape(self, targets: int) -> Shape:
        return Shape(
            len(self.lags.terms),
            targets,
            self.lags.targets,
            self.units,
            self.units * (self.family == "Elman"),
            self.memory,
        )


@dataclass(frozen=True, eq=False)
class Member:
    recipe: Recipe
    weights: Singles | Doubles


@dataclass(frozen=True)
class Wishes:
    """None leaves a choice to the design. With no `horizon` the model is for free run."""

    family: str = "auto"
    horizon: int | None = None
    units: int | None = None
    target_lags: int | None = None
    input_lags: tuple[int, int] | None = None
    networks: int | None = None
    n_jobs: int = -1


@dataclass(frozen=True)
class Team:
    """Recipes that are tried, and chosen, as one average: a single network's error is too much a matter of luck."""

    name: str
    recipes: tuple[Recipe, ...]
    handicap: float = 1.0

    @property
    def family(self) -> str:
        return self.recipes[0].family


def teams_for(found: Lags, rows: int, wishes: Wishes, most_lags: int) -> list[Team]:
    """A linear model cannot see an input whose effect is even, so some recipes keep those that it dropped.

    It also takes a slow start for a dead time, so one Elman network reads its inputs earlier.
    """
    every = tuple(own or (0, 1) for own in found.inputs)
    dead = Lags(1, tuple((first, min(first + 1, last)) for first, last in every))
    early = Lags(1, tuple((max(first - _MEMORY, 0), max(first - _MEMORY, 0) + 1) for first, _ in every))
    short = Lags(min(max(found.targets, 1), 2), found.inputs if found.terms else every)
    longer = min(max(2 * found.targets, 12), rows // 15) if wishes.horizon and found.targets else min(found.targets, 4)
    wide, narx = Lags(max(longer, 1), every), "NARX" if found.inputs else "NAR"
    steps, batch = int(np.clip(30 * rows**0.5, 500, 6_000)), 64 if wishes.horizon else 16

    def recipe(family: str, lags: Lags, regime: _Regime) -> Recipe:
        targets = min(lags.targets, most_lags) if wishes.target_lags is None else wishes.target_lags
        lags = Lags(targets, (wishes.input_lags,) * len(every) if wishes.input_lags else lags.inputs)
        units = 0 if family == "linear" else wishes.units or int(regime.size * (12 if rows < MANY_ROWS else 24))
        schedule = Schedule(int(regime.patience * steps), batch, regime.rate, regime.decay, regime.direct_decay)
        return Recipe(family, lags, units, schedule, wishes.horizon or regime.window, 1 if wishes.horizon else _MEMORY)

    def team(name: str, regime: _Regime, *lags: Lags) -> Team:
        recipes = tuple(dict.fromkeys(recipe(name.partition(",")[0], own, regime) for own in lags))
        return Team(name, recipes, 1.0 if wishes.horizon else regime.handicap)

    arx = Recipe("ARX", Lags(min(found.targets, most_lags), found.inputs))
    linear = Team("linear", (recipe("linear", found, _LOOSE), recipe("linear", wide, _FIRM)))
    regimes = {"firm": _FIRM, "steady": _STEADY, "loose": _LOOSE}
    teams = {
        "auto": [Team("ARX", (arx,)), linear],
        "narx": [team(f"{narx}, {name}", regime, found, wide) for name, regime in regimes.items()],
        "elman": [team("Elman, small", _SMALL, dead, short, early), team("Elman, large", _LOOSE, dead, short)],
        "jordan": [team("Jordan, firm", _FIRM, dead), team("Jordan, loose", _LOOSE, dead)],
    }
    return [own for family, each in teams.items() if wishes.family in ("auto", family) for own in each]
