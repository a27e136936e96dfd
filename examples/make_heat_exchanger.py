"""Write heat_exchanger.csv: simulated trials of a water-cooled heat exchanger, by the effectiveness-NTU method."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 400
WATER = 4.18  # kJ/(kg K)

rng = np.random.default_rng(0)
hot_flow, cold_flow = rng.uniform(0.2, 2.0, (2, ROWS)).round(2)
hot_in, cold_in = rng.uniform(50, 95, ROWS).round(1), rng.uniform(5, 25, ROWS).round(1)
area, days = rng.choice([2.0, 3.5, 5.0], ROWS), rng.integers(0, 365, ROWS)
layout = rng.choice(["counterflow", "parallel"], ROWS)

resistance = 0.25 * hot_flow**-0.8 + 0.25 * cold_flow**-0.8 + 0.4 * (1 - np.exp(-days / 150))  # m² K/kW
smaller, larger = WATER * np.minimum(hot_flow, cold_flow), WATER * np.maximum(hot_flow, cold_flow)
units, ratio = area / resistance / smaller, np.minimum(smaller / larger, 0.9999)
fading = np.exp(-units * (1 - ratio))
parallel = (1 - np.exp(-units * (1 + ratio))) / (1 + ratio)
effectiveness = np.where(layout == "parallel", parallel, (1 - fading) / (1 - ratio * fading))
duty = effectiveness * smaller * (hot_in - cold_in) * rng.normal(1, 0.02, ROWS)

pl.DataFrame(
    {
        "layout": layout,
        "area_m2": area,
        "hot_flow_kg_s": hot_flow,
        "cold_flow_kg_s": cold_flow,
        "hot_in_c": hot_in,
        "cold_in_c": cold_in,
        "days_since_cleaning": [None if rng.random() < 0.03 else int(day) for day in days],
        "duty_kw": duty.round(1),
    }
).write_csv(Path(__file__).with_name("heat_exchanger.csv"))
