import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

# Hypothesis would also draw on the constants in our source, and so change its examples with every edit.
providers._get_local_constants = providers.Constants
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

EXAMPLE = Path(__file__).parent.parent / "examples" / "heat_exchanger.csv"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(rng):
    """Numbers, a category and gaps, with a target that needs all three."""
    x = pd.DataFrame(
        {
            "speed": rng.uniform(0, 10, 200),
            "load": rng.normal(500, 50, 200),
            "alloy": rng.choice(["brass", "None", "steel"], 200),
        }
    )
    y = np.sin(x.speed / 2) + (x.load - 500) / 100 + (x.alloy == "steel") + rng.normal(0, 0.02, 200)
    x.loc[:9, "load"] = np.nan
    y = y.where(x.load.notna(), np.sin(x.speed / 2) + (x.alloy == "steel") + 2)
    return x, y.rename("wear")


def run_cli(*arguments, **options):
    command = [sys.executable, "-m", "netwright", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


@pytest.fixture
def cli(capfd, monkeypatch):
    """The command line in this process, which spares each test the start-up; and the report, unless asked."""
    from netwright.cli.app import main

    def run(*arguments, report=False):
        arguments += ("--no-report",) * (arguments[0] == "fit" and not report)
        monkeypatch.setattr(sys, "argv", ["netwright", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capfd.readouterr())

    return run
