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
    line = sp.recipes.linear_regression(train, "strength").fit(train)
    network = sp.recipes.neural_regression(train, "strength")
    network = network.fit(train, seed=0, method="variational")
    scores = [posterior.evaluate(test, "strength") for posterior in (line, network)]
    print("linear", line.diagnostics, scores[0], sep="\n  ")
    print("neural", network.diagnostics, scores[1], sep="\n  ")
    print("neural less linear:", sp.compare(scores[1], scores[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
