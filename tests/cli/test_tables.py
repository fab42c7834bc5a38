import io
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import sepset as sp
from sepset.data.blanking import blanked

STUDENT = sp.examples.student()


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet"])
def test_samples_read_back_into_predict(sepset, bundle, suffix):
    bundle(
        sp.Table("=name", ["=1", "-", "NA", "None"], [0.25] * 4),
        sp.Table("flag", [False, True], [0.5, 0.5]),
        sp.Table("level", [2, 0.5], [0.5, 0.5]),
        sp.Table("mixed", [2, "many", True], [0.4, 0.3, 0.3]),
    )
    assert sepset(f"sample custom -n 40 --seed 1 -o cases.{suffix}") == (0, "", "")
    assert sepset(f"predict custom cases.{suffix} -o answers.parquet") == (0, "", "")
    answers = pd.read_parquet("answers.parquet")
    model = sp.examples.BUNDLED["custom"]()
    for name, column in model.sample(40, seed=1).items():
        certain = answers[[f"{name}={state}" for state in model.states(name)]].to_numpy()
        assert (certain > 0.999).nonzero()[1].tolist() == column.cat.codes.tolist()


def test_blanking_hides_cells_of_the_same_rows(sepset):
    words = "sample student -n 2000 --seed 3 --given SAT=good --do Grade=B"
    whole, partial, again = (sepset(words, *more).out for more in ([], *[["--blank=0.8"]] * 2))
    assert partial == again
    whole, partial = pd.read_csv(io.StringIO(whole)), pd.read_csv(io.StringIO(partial))
    assert (set(whole["SAT"]), set(whole["Grade"])) == ({"good"}, {"B"})
    assert partial.isna().mean().tolist() == pytest.approx([0.8] * 5, abs=0.04)
    assert partial.fillna(whole).equals(whole)


def test_gaps_do_not_depend_on_the_blocks():
    frame = STUDENT.sample(20, seed=0)
    (whole,) = blanked([frame], 0.5, seed=1)
    first, second = blanked([frame[:7], frame[7:]], 0.5, seed=1)
    assert first.to_pylist() + second.to_pylist() == whole.to_pylist()


def test_predict_keeps_ignores_and_withholds(sepset):
    Path("c.csv").write_text("id,Intelligence,Grade,SAT,note\n007,low,C,good,x\n8,,?,,y\n")
    words = "predict student c.csv -t Intelligence --keep id --ignore note --unknown missing"
    answers = pd.read_csv(io.StringIO(sepset(words).out), dtype={"id": str})
    assert answers.to_dict("list") == {
        "id": ["007", "8"],
        "Intelligence=low": pytest.approx([0.4217, 0.7], abs=1e-4),
        "Intelligence=high": pytest.approx([0.5783, 0.3], abs=1e-4),
    }


def test_an_impossible_row(sepset):
    Path("c.csv").write_text("either,tub,lung\n,,\nyes,no,no\n")
    assert "row 1" in sepset("predict asia c.csv -t smoke -o out.csv").error()
    assert [path.name for path in Path().iterdir()] == ["c.csv"]
    out = sepset("predict asia c.csv -t smoke --impossible null").out
    assert out.splitlines()[2] == ",,true"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_no_rows(sepset, suffix):
    assert sepset(f"sample student -n 0 -o c.{suffix}").status == 0
    assert sepset(f"predict student c.{suffix} -t SAT") == (0, '"SAT=poor","SAT=good"\n', "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("predict student c.csv -o c.csv", "would overwrite the input"),
        ("predict student c.csv -o link.csv", "would overwrite the input"),
        ("sample student --evidence c.csv -o c.csv", "would overwrite the input"),
        ("predict student c.csv -o absent/out.csv", "absent/out.csv: No such file"),
        ("predict student c.csv -o out.json", "must end in .csv"),
        ("predict student c.csv -o out.xlsx", "must end in .csv"),
        ("predict student c.csv --columns=", "columns must be a list"),
        ("predict student absent.csv", "absent.csv: No such file"),
        ("predict asia c.csv", "header of column names"),
        ("predict student c.csv --unknown skip", "--unknown"),
        ("sample student --blank nan", "between 0 and 1"),
    ],
)
def test_bad_input_is_one_line(sepset, words, message):
    Path("c.csv").write_text("Grade\nA\n")
    Path("link.csv").symlink_to("c.csv")
    assert message in sepset(words).error()
    assert Path("c.csv").read_text() == "Grade\nA\n"


def test_csv_on_a_terminal_cannot_control_it(sepset, bundle, monkeypatch):
    bundle(sp.Table("X", ["\x1b[31m"], [1]))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert sepset("sample custom -n 1").out == '"X"\n"\\x1b[31m"\n'


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(sepset, monkeypatch, terminal):
    monkeypatch.setattr("sepset.progress._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("sepset.progress._PAUSE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert ("20,000 rows: 100%" in sepset("sample student -n 20000 -o c.csv").err) == terminal


def test_an_interruption_is_quiet_and_leaves_no_file(sepset, monkeypatch):
    def interrupted(*_):
        yield STUDENT.sample(3)
        raise KeyboardInterrupt

    monkeypatch.setattr(sp.BayesianNetwork, "sample_blocks", interrupted)
    assert sepset("sample student -o c.csv") == (130, "", "")
    assert not list(Path().iterdir())


def test_the_home_folder_means_the_same_in_every_path(sepset, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("e.json").write_text("{}")
    assert sepset("sample student --evidence=~/e.json --output=~/c.csv") == (0, "", "")
    assert "would overwrite" in sepset("predict student ~/c.csv -o c.csv").error()
    assert "would overwrite" in sepset("predict student c.csv --output=~/c.csv").error()


def test_a_name_may_start_with_a_tilde(sepset):
    STUDENT.save("~draft.bif")
    assert sepset("sample ~draft.bif -o ~cases.csv") == (0, "", "")
    assert sepset("predict ~draft.bif ~cases.csv").status == 0


@pytest.mark.parametrize(
    ("name", "share"),
    [("c.parquet", 1), ("c.csv", pytest.approx(1, rel=0.02)), ("c.csv.gz", None)],
)
def test_progress_knows_how_many_cases_to_expect(sepset, monkeypatch, name, share):
    sepset(f"sample student -n 20000 --seed 0 --blank 0.5 -o {name}")
    report = Mock()
    monkeypatch.setattr("sepset.cli.writing.reported", lambda *_: nullcontext(report))
    assert sepset(f"predict student {name} -t SAT -o answers.csv").status == 0
    report.assert_called_with(share)


def test_extra_columns_are_carried_and_stay_text(sepset):
    Path("c.csv").write_text("Cases\n\nid;grade ;=note\n007;c;=1+1\n")
    (header, row) = sepset("predict student c.csv -t Letter").out.splitlines()
    assert header == '"id","\'=note","Letter=weak","Letter=strong"'
    assert row.split(",")[:2] == ['"007"', '"\'=1+1"']
    assert float(row.split(",")[2]) == pytest.approx(0.99)


def test_a_file_with_no_header(sepset):
    Path("c.data").write_text("007,C\n008,A\n")
    assert "--columns" in sepset("predict student c.data").error()
    out = sepset("predict student c.data -t Letter --columns", '"id, old", Grade').out
    answers = pd.read_csv(io.StringIO(out), dtype={"id, old": str})
    assert answers["id, old"].tolist() == ["007", "008"]
    assert answers["Letter=weak"].tolist() == pytest.approx([0.99, 0.1])


def test_a_state_that_no_table_can_hold_is_one_line(sepset, bundle):
    bundle(sp.Table("a", ["x\udce9", "y"], [0.5, 0.5]))
    assert r"'x\udce9' is not UTF-8 text" in sepset("sample custom -n 3 -o a.csv").error()
    assert not Path("a.csv").exists()
