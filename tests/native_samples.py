"""Small models that between them use every part of the `.sepset` format."""

import io
import json
import math
import zipfile

import numpy as np

import sepset as sp

YES_NO = ["no", "yes"]
COMPLETE = {"Coin": ["h", "h", "t", "h"], "Call": [1, 2, 2, 1]}
GAPS = {"Coin": ["h", None, "t", None, "h"], "Call": [1, 2, 2, 1, 1]}


def every_node():
    about = sp.About("Größe", "two\nlines \U0001f600", (3, -4), ["s", "", "l"])
    levels = {
        "Größe": {2.5: [0.3, 0.5, 0.2], math.inf: sp.Dirichlet([3, 0, 1])},
        "Flag": {True: {"mild": 0.25, "none": 0.75}},
    }
    return sp.BayesianNetwork(
        sp.Table("Größe", [1, 2.5, math.inf], [0.2, 0.3, 0.5], about=about),
        sp.Table("Flag", [False, True], sp.Dirichlet([1.0, 3.0]), latent=True),
        sp.Table("Text", ["1", "True"], [[0.9, 0.1], [0.2, 0.8]], ["Flag"], experience=[0, 12.5]),
        sp.Deterministic("Both", YES_NO, lambda Flag, Text: YES_NO[Flag and Text == "1"]),
        sp.NoisyOr("Or", ["yes", "no"], {"Flag": 0.7, "Both": sp.Dirichlet([1, 4])}, leak=0.1),
        sp.NoisyMax("Max", ["severe", "none", "mild"], levels, order=["none", "mild", "severe"]),
        about=sp.About("Every kind", "of node"),
    )


def coin():
    return sp.BayesianNetwork(
        sp.Table("Coin", ["h", "t"], sp.Dirichlet(1.0)),
        sp.Table("Call", [1, 2], sp.Dirichlet(1.0), ["Coin"]),
    )


def field():
    states = {"Coin": ["h", "t"], "Call": [1, 2], "Alone": [0.5]}
    return sp.MarkovNetwork(states, sp.Factor(["Call", "Coin"], [[1, 2], [3, 4]]), sp.Factor([], 2))


MEASURED = {
    "x": [0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
    "Kind": ["a", "b", "a", "b", "a", "b"],
    "y": [1.2, 0.1, 4.9, -2.3, 9.1, -3.8],
}


def lines(prior=None):
    """Every kind of node that a mixed network keeps in its file."""
    return sp.BayesianNetwork(
        sp.Input("x", about=sp.About("Dose")),
        sp.Input("v", columns=["left", "right"]),
        sp.Table("Kind", ["a", "b"], sp.Dirichlet(1.0)),
        sp.NoisyOr("Alarm", YES_NO, {"Kind": {"b": 0.5}}, leak=0.1, latent=True),
        sp.LinearGaussian("y", parents=["Kind", "x"], prior=prior or sp.NormalInverseGamma()),
        sp.LinearGaussian("z", [1, -2], {"y": 0.5}, 3, ["Alarm"], latent=True),
        about=sp.About("Lines"),
    )


def grouped(**changed):
    """A network with functions. Keywords replace its nodes."""
    import numpyro.distributions as dist

    nodes = [
        sp.Parameter("spread", dist.HalfNormal(2)),
        sp.Parameter("level", lambda spread: dist.Normal(0, spread), per="Kind"),
        sp.Input("x"),
        sp.Random("y", lambda x, level: dist.Normal(level * x, 0.5)),
    ]
    return sp.BayesianNetwork(*({node.name: node for node in nodes} | changed).values())


MAKERS = {
    "network": every_node,
    "markov": field,
    "exact": lambda: coin().fit(COMPLETE, seed=0),
    "sampled": lambda: coin().fit(GAPS, seed=0, draws=64, keep_rows=True),
    "point": lambda: coin().fit(COMPLETE, seed=0, method="maximum-likelihood"),
    "markov-fit": lambda: field().fit(COMPLETE, seed=0, latent=["Alone"]),
}


ODD = [None, True, -1, 0, 1, 2, 8, 2**40, 10**400, 0.5, "", "Coin", "table", "noisy-or", "exact"]
ODD += [[], {}, [0], [2**62, 0], [1] * 70, ["Coin", "Coin"], {"float": "nan"}, {"float": []}]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def document(path):
    return json.loads(members(path)["sepset.json"])


def numbers(path, name):
    return np.load(io.BytesIO(members(path)[f"{name}.npy"]))


def rewrite(path, content, compression=zipfile.ZIP_STORED):
    """Replace some members, or drop those given as None, and keep the checksums right."""
    merged = members(path) | content
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in merged.items():
            if isinstance(data, np.ndarray):
                with archive.open(name, "w") as file:
                    np.save(file, data)
            elif data is not None:
                archive.writestr(name, json.dumps(data) if isinstance(data, dict) else data)


def change(path, place, value):
    """Set the value at a place such as "nodes/0/name" in the document."""
    holder = whole = document(path)
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
    for step in steps:
        holder = holder[step]
    holder[last] = value
    rewrite(path, {"sepset.json": whole})


def places(value, above=""):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield f"{above}{key}"
            yield from places(value[key], f"{above}{key}/")
