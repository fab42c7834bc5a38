"""A line against a neural network, on concrete's strength in held-out rows.

The data is I-Cheng Yeh's, from the UCI repository: nine columns of numbers with no header.

    python examples/concrete.py concrete.txt
"""

import sys

import pandas as pd

import sepset as sp

COLUMNS = ["cement", "slag", "ash", "water", "plasticiser", "coarse", "fine", "age", "strength"]


def split(path):
    rows = pd.read_csv(path, sep=r"\s+", names=COLUMNS)
    test = rows.sample(frac=0.3, random_state=0)
    return rows.drop(test.index), test


def main(path):
    train, test = split(path)
    models = {
        "linear": sp.recipes.linear_regression(train, "strength"),
        "neural": sp.recipes.neural_regression(train, "strength"),
        "looser": sp.recipes.neural_regression(train, "strength", leeway=0.2),
    }
    scores = {}
    for name, model in models.items():
        posterior = model.fit(train, seed=0, draws=2000)
        scores[name] = posterior.evaluate(test, "strength")
        print(name, posterior.diagnostics, scores[name], sep="\n  ")
    print(sp.compare(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
