import io
import math
from pathlib import Path

import pytest

import sepset as sp

STUDENT = sp.examples.student()


def test_a_table_with_bars(sepset):
    assert sepset("query student -g Grade=C -g SAT=good -t Intelligence").out.splitlines() == [
        "variable      state  probability",
        "Intelligence  low    0.4217       ██████████▏",
        "              high   0.5783       █████████████▉",
    ]


def test_no_target_means_every_variable(sepset):
    answer = sepset("query student --given Grade=C --json").json()
    assert (answer["exact"], tuple(answer["marginals"])) == (True, STUDENT.variables)
    assert answer["marginals"]["Letter"] == pytest.approx({"weak": 0.99, "strong": 0.01})


@pytest.mark.parametrize(
    ("words", "case"),
    [
        ("--any Grade=A --any Grade=C", {"given": {"Grade": {"A", "C"}}}),
        (
            "--likelihood SAT=good=3 --likelihood SAT=poor=0.5",
            {"given": {"SAT": sp.Likelihood({"good": 3, "poor": 0.5})}},
        ),
        ("--do Grade=A -g SAT=good", {"given": {"SAT": "good"}, "do": {"Grade": "A"}}),
        ("--evidence e.evid", {"given": {"Letter": "weak"}}),
        (
            "--evidence e.json -g Letter=weak",
            {
                "given": {
                    "Letter": "weak",
                    "Difficulty": "easy",
                    "Grade": {"A", "B"},
                    "SAT": sp.Likelihood({"good": 1, "poor": 2}),
                }
            },
        ),
    ],
)
def test_kinds_of_evidence(sepset, words, case):
    sp.save_evidence({"Letter": "weak"}, STUDENT, "e.evid")
    Path("e.json").write_text(
        '{"Difficulty": "easy", "Grade": ["A", "B"], "SAT": {"good": 1, "poor": 2}}'
    )
    answer = sepset(f"query student -t Intelligence --json {words}").json()
    assert answer["marginals"]["Intelligence"] == pytest.approx(
        dict(STUDENT.query("Intelligence", **case))
    )


def test_a_joint_answer(sepset):
    words = "query student -t Intelligence -t Difficulty --joint"
    assert sepset(words, "--json").json()["joint"][1] == {
        "states": {"Intelligence": "low", "Difficulty": "hard"},
        "probability": pytest.approx(0.28),
    }
    assert sepset(words).out.splitlines()[2].split()[:3] == ["low", "hard", "0.2800"]
    assert sepset("query student -t Difficulty --joint --json").json()["joint"][0]["states"] == {
        "Difficulty": "easy"
    }


def test_the_best_assignments(sepset):
    words = "query student -t Intelligence -t Difficulty --best 2"
    assert sepset(words, "--json").json()["best"][1] == {
        "states": {"Intelligence": "low", "Difficulty": "hard"},
        "probability": pytest.approx(0.28),
        "log_probability": pytest.approx(math.log(0.28)),
    }
    lines = [line.split() for line in sepset(words).out.splitlines()]
    assert ["probability", "0.4200", "0.2800"] in lines
    assert ["Difficulty", "easy", "hard"] in lines


def test_names_and_states_may_hold_any_punctuation(sepset, bundle):
    bundle(
        sp.Table("a", ["b=c", "x,y|z", "=1"], [0.2, 0.3, 0.5]),
        sp.Table("a=b", ["c", "d"], [0.5, 0.5]),
        sp.Table("flag", [False, True], [0.5, 0.5]),
    )
    answer = sepset("query custom --json -g a=b=d -g flag=true --any a=x,y|z --any a==1").json()
    assert answer["marginals"] == {
        "a": pytest.approx({"b=c": 0, "x,y|z": 0.375, "=1": 0.625}),
        "a=b": {"c": 0, "d": 1},
        "flag": {"False": 0, "True": 1},
    }
    assert "could be about 'a' or 'a=b'" in sepset("query custom -g a=b=c").error()


@pytest.mark.parametrize("words", ["query custom", "query custom --best 1", "info custom"])
def test_names_are_only_text(sepset, bundle, words):
    bundle(sp.Table("[bold]X", ["\x1b[31mred\n\x9b", "b"], [0.9, 0.1]))
    out = sepset(words).out
    assert "[bold]X" in out
    assert r"\x1b[31mred\n\x9b" in out


def test_only_certainty_is_shown_as_zero_or_one(sepset, bundle):
    bundle(sp.Table("X", ["a", "b", "c"], [1 - 1e-7, 1e-7, 0]))
    lines = sepset("query custom").out.splitlines()[1:]
    assert [line.rstrip(" █").split()[-1] for line in lines] == [">0.9999", "1.0e-07", "0.0000"]


def test_wide_characters_stay_aligned(sepset, bundle):
    bundle(sp.Table("X", ["高い値", "low"], [0.5, 0.5]))
    _, first, second = sepset("query custom").out.splitlines()
    assert first.index("0.5") + 3 == second.index("0.5")


def test_a_terminal_without_unicode(sepset, bundle, monkeypatch):
    bundle(sp.Table("Größe", ["a", "b"], [0.25, 0.75]))
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
        sepset("query custom")
    line = terminal.buffer.getvalue().splitlines()[1]
    assert line.split() == [rb"Gr\xf6\xdfe", b"a", b"0.2500", b"######"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("studnet", "did you mean 'student'"),
        ("absent.bif", "absent.bif: No such file"),
        ("student -t Grad", "did you mean 'Grade'"),
        ("student -g Grad=A", "did you mean 'Grade'"),
        ("student -g SAT=god", "did you mean 'good'"),
        ("student -g SAT", "expected NAME=STATE"),
        ("student -g SAT=good -g SAT=poor", "'SAT' is given twice"),
        ("student -g SAT=good --any SAT=poor", "'SAT' is given twice"),
        ("student --do SAT=good --do SAT=poor", "'SAT' is set twice"),
        ("student --likelihood SAT=good", "NAME=STATE=WEIGHT"),
        ("student --likelihood SAT=good=1", "poor"),
        ("student --likelihood SAT=good=1 --likelihood SAT=good=2", "two weights"),
        ("student --joint", "needs --target"),
        ("student --best 0", "--best"),
        ("student --memory lots", "a size such as"),
        ("student --memory 1", "memory budget"),
        ("student --seconds 0", "time limit"),
        ("student --frobnicate", "No such option"),
        ("asia -g either=yes -g tub=no -g lung=no", "either"),
        ("misconception --do A=a0", "directed"),
    ],
)
def test_bad_input_is_one_line(sepset, words, message):
    assert message in sepset(f"query {words}").error()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"SAT": "good", "SAT": "poor"}', "appears twice"),
        ("[1]", "a JSON object"),
        ("{", "as JSON"),
        ('{"SAT": [["good"]]}', "as JSON"),
    ],
)
def test_bad_evidence_files(sepset, text, message):
    Path("e.json").write_text(text)
    assert message in sepset("query student --evidence e.json").error()


def test_info(sepset):
    STUDENT.save("student.bif")
    facts = sepset("info student.bif --json").json()
    assert facts["variables"]["SAT"] == {"parents": ["Intelligence"], "states": ["poor", "good"]}
    assert ["Grade", "Letter"] in facts["edges"]
    assert facts["cost"]["largest_table"] == STUDENT.cost().largest_table
    assert sepset("info misconception").out.split()[:3] == ["kind", "Markov", "network"]


@pytest.mark.parametrize("digits", [400, 5000])
def test_a_weight_too_large_to_be_a_number(sepset, digits):
    Path("e.json").write_text('{"SAT": {"poor": 1, "good": ' + "9" * digits + "}}")
    assert "e.json" in sepset("query student --evidence e.json").error()
