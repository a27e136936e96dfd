"""The textbooks' rules of thumb for the size of a network. They are starting points for a search."""

import math


def size_rules(inputs: int, outputs: int) -> dict[str, int]:
    """How many hidden units to start with."""
    units = {
        "log₂ d": math.log2(max(inputs, 1)),
        "√(dK)": math.sqrt(inputs * outputs),
        "30% of d": 0.3 * inputs,
        "50% of d": 0.5 * inputs,
        "√(d+K) + 1": math.sqrt(inputs + outputs) + 1,
    }
    return {rule: max(1, round(count)) for rule, count in units.items()}


def weights_of(inputs: int, units: int, outputs: int) -> int:
    return (inputs + 1) * units + (units + 1) * outputs


def units_within(inputs: int, weights: int, outputs: int) -> int:
    return max((weights - outputs) // (inputs + 1 + outputs), 0)
