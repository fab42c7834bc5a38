"""Radon in Minnesota's houses: a level for each county, which its soil's uranium helps to predict.

The data is Gelman and Hill's, from a survey by the US EPA, as `radon_mn` in posteriordb.

    python examples/radon.py radon_mn.json
"""

import json
import sys
from pathlib import Path

import numpyro.distributions as dist
import pandas as pd

import sepset as sp

MODEL = sp.BayesianNetwork(
    sp.Parameter("base", dist.Normal(0, 5)),
    sp.Parameter("per_uranium", dist.Normal(0, 5)),
    sp.Parameter("per_floor", dist.Normal(0, 5)),
    sp.Parameter("spread", dist.HalfNormal(1)),
    sp.Parameter("noise", dist.HalfNormal(1)),
    sp.Input("uranium", per="county"),
    sp.Input("floor"),
    sp.Parameter(
        "level",
        lambda base, per_uranium, uranium, spread: dist.Normal(
            base + per_uranium * uranium, spread
        ),
        per="county",
    ),
    sp.Random(
        "radon",
        lambda level, per_floor, floor, noise: dist.Normal(level + per_floor * floor, noise),
    ),
)


def houses(path):
    """Radon and uranium are logarithms. The floor is 0 for a basement."""
    data = json.loads(Path(path).read_text(encoding="utf-8"))
    keys = {
        "county": "county_idx",
        "uranium": "log_uppm",
        "floor": "floor_measure",
        "radon": "log_radon",
    }
    return pd.DataFrame({name: data[key] for name, key in keys.items()})


def basements(posterior, rows):
    """In the counties with the most and the fewest houses, and in a new one like the latter."""
    sizes = rows["county"].value_counts().sort_index()
    counties = [sizes.idxmax(), sizes.idxmin()]
    uranium = rows.groupby("county")["uranium"].first()[counties].tolist()
    cases = {"county": [*counties, 999], "uranium": [*uranium, uranium[-1]], "floor": [0, 0, 0]}
    prediction = posterior.with_new_groups().predict(cases, "radon")
    return pd.DataFrame(cases).assign(
        houses=[*sizes[counties], 0],
        mean=prediction.mean("radon"),
        epistemic_sd=prediction.epistemic("radon") ** 0.5,
        total_sd=prediction.sd("radon"),
    )


def main(path):
    rows = houses(path)
    posterior = MODEL.fit(rows, seed=0)
    print(posterior.diagnostics)
    shared = {name: drawn for name, drawn in posterior.draws(4000).items() if drawn.ndim == 1}
    print(pd.DataFrame(shared).agg(["mean", "std"]).round(3))
    print(basements(posterior, rows).round(3))
    print(posterior.leave_one_out(rows, "radon"))


if __name__ == "__main__":
    main(*sys.argv[1:])
