"""The `adam` trainer."""

from dataclasses import dataclass

from netwright.arrays import aligned_zeros
from netwright.engine.descent import SCHEDULES, AdamPlan, AdamState, adam_steps
from netwright.engine.random import new_state
from netwright.train.loop import Epoch, Epochs, Problem

_PRODUCTS_BETWEEN_PAUSES = 2e8  # about a hundredth of a second


def steps_between_pauses(batch_size: int, n_weights: int) -> int:
    return max(1, int(_PRODUCTS_BETWEEN_PAUSES / ((batch_size + 8) * (n_weights + 1000))))


@dataclass(frozen=True)
class Adam:
    """Mini-batch descent. The decaying schedules warm up over the first 5% of the steps and end at zero."""

    batch_size: int = 32
    learning_rate: float = 0.01
    schedule: str = "linear"
    weight_decay: float = 0.0
    dropout: float = 0.0
    betas: tuple[float, float] = (0.9, 0.98)

    def epochs(self, problem: Problem) -> Epochs:
        rows, weights = problem.rows, problem.weights
        batch_size = int(min(self.batch_size, rows.chosen.size))
        batches = -(-rows.chosen.size // batch_size)
        rates = (self.learning_rate, *self.betas, self.weight_decay, self.dropout)
        plan = AdamPlan(
            batch_size, batches * int(problem.max_epochs), SCHEDULES.index(self.schedule), *map(float, rates)
        )
        gradient, mean, mean_square = (aligned_zeros(weights.size) for _ in range(3))
        state = AdamState(gradient, mean, mean_square, new_state(problem.rng))
        stretch = steps_between_pauses(batch_size, weights.size)
        total_weight = rows.total_weight
        for start in range(0, plan.total_steps, batches):
            loss = 0.0
            for done in range(0, batches, stretch):
                if done:
                    yield None
                loss += adam_steps(problem.work, weights, rows, plan, state, start + done, min(stretch, batches - done))
            yield Epoch(loss / total_weight)
