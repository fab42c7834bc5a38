"""A polynomial against a neural network, on a head's acceleration in a simulated crash.

The data is Silverman's (1985), as `mcycle` in the R package MASS: a CSV with `times` and `accel`.

    python examples/mcycle.py mcycle.csv [curves.png]
"""

import sys

import sepset as sp


def models(path):
    return {
        "polynomial": sp.recipes.polynomial_regression(path, "accel", ["times"], degree=12),
        "neural": sp.recipes.neural_regression(path, "accel", ["times"]),
        "varying": sp.recipes.neural_regression(path, "accel", ["times"], varying_noise=True),
    }


def draw(posteriors, picture):
    """The inner band is doubt about the mean, and the outer one holds the outcomes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5 * len(posteriors), 4), layout="constrained")
    for ax, name in zip(figure.subplots(1, len(posteriors), sharey=True), posteriors, strict=True):
        sp.plots.curves(posteriors[name], "times", "accel", seed=0, ax=ax).set_title(name)
    figure.savefig(picture)


def main(path, picture="mcycle.png"):
    posteriors, scores = {}, {}
    for name, model in models(path).items():
        posteriors[name] = model.fit(path, seed=0, draws=2000)
        print(name, posteriors[name].diagnostics)
    draw(posteriors, picture)
    for name in ("polynomial", "neural"):  # The third has rows that need a slow fit each.
        scores[name] = posteriors[name].leave_one_out(path, "accel")
        print(name, scores[name])
    print(sp.compare(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
