"""Bootstrap strengths, and their picture."""

import time
from threading import Event

import pytest
from lxml import etree

import sepset as sp
from sepset.limits import checkpoint
from sepset.structure import Strengths, bootstrap

STUDENT = sp.examples.student()


@pytest.fixture(scope="module")
def rows():
    return STUDENT.sample(2000, seed=0)


def test_a_strength_is_the_chance_that_a_resample_has_the_edge():
    """The two columns are seen to agree unless a resample lacks all three rare cases."""
    table = {"A": [0, 1], "B": [0, 1]}
    found = bootstrap(table, "hill-climbing", seed=0, resamples=200, weights=[3, 17])
    strength = found["A", "B"].strength
    assert strength == pytest.approx(1 - 0.85**20, abs=0.03)
    assert found["B", "A"] == found["A", "B"] == (strength, 0, 0, strength)


def test_directions_are_those_of_the_classes(rows):
    found = bootstrap(rows, "pc", seed=0, resamples=20, alpha=1e-6)
    assert found["Grade", "Difficulty"] == (1, 0, 1, 0)
    assert found["Intelligence", "SAT"] == (1, 0, 0, 1)
    assert found["Letter", "SAT"] == (0, 0, 0, 0)
    assert sp.structure.compare(found.consensus(), STUDENT).distance == 0
    assert found.to_frame().iloc[0].tolist() == ["Difficulty", "Grade", 1, 1, 0, 0]
    with pytest.raises(sp.DataError, match="did you mean 'Grade'"):
        found["Grde", "SAT"]


def test_the_seed_alone_decides(rows):
    def edges(frame, seed, threads):
        with sp.limits(threads=threads):
            return bootstrap(frame[:80], seed=seed, resamples=6).edges

    assert edges(rows, 0, 1) == edges(rows[rows.columns[::-1]], 0, 3) != edges(rows, 1, 1)


def test_a_consensus_has_no_cycle():
    found = Strengths(tuple("ABC"), 10, {}, {("A", "B"): 9, ("B", "C"): 8, ("C", "A"): 7})
    assert found.consensus().edges == (("A", "B"), ("B", "C"))
    assert found.consensus(0.85).edges == (("A", "B"),)


def test_the_picture_shows_the_class_and_the_strengths():
    drawn = {("<A>", "C"): 10, ("B", "C"): 3, ("D", "<A>"): 5, ("<A>", "D"): 2}
    strengths = Strengths(("<A>", *"BCD"), 10, {}, drawn)
    root = etree.fromstring(sp.plots.structure(list(drawn)[:3], strengths).svg())
    words = [text.text for text in root.iter("{*}text")]
    assert sorted(words[:6]) == ["0.30", "0.70", "<A>", "B", "C", "D"]
    lines = [line for line in root.iter("{*}polyline") if line.get("fill") == "none"]
    lines.sort(key=lambda line: float(line.get("stroke-width")))
    assert [bool(line.get("stroke-dasharray")) for line in lines] == [True, False, False]
    assert len(list(root.iter("{*}polyline"))) == 3 + 2
    assert "4 nodes and 2 edges" in repr(sp.plots.structure(strengths))


def test_an_interruption_stops_the_resamples_under_way(monkeypatch):
    started, ended = Event(), []

    def find(*_):
        started.set()
        for _ in range(1000):
            checkpoint()
            time.sleep(0.01)
        ended.append(True)

    def interrupted(_):
        started.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr("sepset.learning.structure.finder.Finder.find", find)
    monkeypatch.setattr("concurrent.futures.Future.result", interrupted)
    with sp.limits(threads=2), pytest.raises(KeyboardInterrupt):
        sp.structure.bootstrap({"A": [0, 1]})
    assert not ended
