"""What the user says that columns are measured in. Units only label figures and exports."""

from collections.abc import Mapping, Sequence

from netwright.errors import InputError, listed

_LONGEST = 40


def checked_units(units: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    if unknown := [name for name in units if name not in names]:
        raise InputError(f"There is no column {listed(unknown)} to give a unit. The columns are {listed(names, 30)}.")
    for name, unit in units.items():
        if not isinstance(unit, str) or not unit.strip() or not unit.isprintable() or len(unit) > _LONGEST:
            raise InputError(
                f"The unit of {name!r} must be a line of up to {_LONGEST} letters, such as 'kg/m³'; not {unit!r}."
            )
    return {name: unit.strip() for name, unit in units.items()}
