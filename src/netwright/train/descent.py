"""The `adam` and `sgd` trainers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from netwright.arrays import aligned_zeros
from netwright.engine.descent import SCHEDULES, Moments, StepPlan, descent_steps
from netwright.engine.network import Rows
from netwright.engine.random import new_state
from netwright.engine.samples import sample_steps
from netwright.train.loop import Epoch, Epochs, EpochTrainer, Problem

_PRODUCTS_BETWEEN_PAUSES = 2e8  # about a hundredth of a second


def steps_between_pauses(batch_size: int, n_weights: int) -> int:
    return max(1, int(_PRODUCTS_BETWEEN_PAUSES / ((batch_size + 8) * (n_weights + 1000))))


@dataclass
class Memory:
    """What descent carries from one part of a stream to the next."""

    moments: Moments | None = None
    steps: int = 0
    adaptive: bool = True


@dataclass(frozen=True)
class Descent(EpochTrainer):
    """Mini-batch descent, by Adam if it is `adaptive`; otherwise the first of the `betas` is the momentum.

    The decaying schedules warm up over the first 5% of the steps and end at zero. `vary` gives each epoch's rows.
    """

    batch_size: int = 32
    learning_rate: float = 0.01
    schedule: str = "linear"
    weight_decay: float = 0.0
    dropout: float = 0.0
    betas: tuple[float, float] = (0.9, 0.98)
    adaptive: bool = True
    shuffle: bool = True
    vary: Callable[[Rows], Rows] | None = None
    memory: Memory = field(default_factory=Memory)

    def epochs(self, problem: Problem) -> Epochs:
        rows, weights, memory = problem.rows, problem.weights, self.memory
        if memory.adaptive != self.adaptive:  # the moments of one method mean nothing to the other
            memory.moments, memory.steps, memory.adaptive = None, 0, self.adaptive
        batch_size = int(min(self.batch_size, rows.chosen.size))
        batches = -(-rows.chosen.size // batch_size)
        rates = map(float, (self.learning_rate, *self.betas, self.weight_decay, self.dropout))
        steps = batches * int(problem.max_epochs), SCHEDULES.index(self.schedule)
        plan = StepPlan(batch_size, *steps, *rates, self.adaptive, bool(self.shuffle), memory.steps)  # type: ignore[call-arg,arg-type]
        if memory.moments is None:
            gradient, mean, mean_square = (aligned_zeros(weights.size) for _ in range(3))
            memory.moments = Moments(gradient, mean, mean_square, new_state(problem.rng))
        take_steps = sample_steps if batch_size == 1 and not (self.adaptive or self.dropout) else descent_steps
        stretch, total_weight = steps_between_pauses(batch_size, weights.size), rows.total_weight
        for start in range(0, plan.total_steps, batches):
            loss, shown = 0.0, self.vary(rows) if self.vary else rows
            for done in range(0, batches, stretch):
                if done:
                    yield None
                count = min(stretch, batches - done)
                loss += take_steps(problem.work, weights, shown, plan, memory.moments, start + done, count)
                memory.steps += count
            yield Epoch(loss / total_weight)
