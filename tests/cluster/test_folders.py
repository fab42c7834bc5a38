"""Folders of Parquet files, read and written with no Dask."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cluster.cases import STUDENT, assert_same_fit, rows_of

import sepset as sp
from sepset.cli.app import run
from sepset.data.folder import open_folder
from sepset.data.output_folder import replacing_folder

CASES = rows_of(STUDENT, 24).assign(id=range(24))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, content, **options):
    (path := Path("cases", name)).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        pq.write_table(pa.table(content), path, **options)


def answers(cases="cases"):
    return STUDENT.predict(cases, "Letter").to_frame()


def test_files_are_read_in_natural_order_and_bookkeeping_is_passed_over():
    for i in range(12):
        put(f"part.{i}.parquet", CASES[2 * i : 2 * i + 2][CASES.columns[:: 1 if i % 2 else -1]])
    put("000012_0", CASES[:0])
    for name in ("_metadata", ".part.0.parquet", "_temporary/0/part.parquet", ".git/a.parquet"):
        put(name, CASES)
    for name in ("_SUCCESS", "README.md", "part.0.parquet.crc"):
        put(name, "")
    pd.testing.assert_frame_equal(answers(), answers(CASES.reset_index(drop=True)))


def test_hive_folders_are_columns():
    put("year=10/Grade=A/0.parquet", {"SAT": ["good"]})
    put("year=9/Grade=__HIVE_DEFAULT_PARTITION__/0.parquet", {"SAT": ["poor"]})
    put("year=9/Grade=%42/0.parquet", {"SAT": ["good"], "year": [9]})
    rows = {"SAT": ["good", "poor", "good"], "year": [9, 9, 10], "Grade": ["B", None, "A"]}
    pd.testing.assert_frame_equal(answers(), answers(rows))
    assert sp.learn("cases", []).states("year") == (9, 10)


def test_types_that_differ_between_files():
    put("1.parquet", {"SAT": pa.array(["good"]).dictionary_encode(), "n": pa.array([1], "int8")})
    put("2.parquet", {"SAT": pa.array(["poor"], pa.large_string()), "n": [2.5]})
    put("3.parquet", {"SAT": pa.nulls(1), "n": pa.nulls(1)})
    rows = {"SAT": ["good", "poor", None], "n": [1, 2.5, None]}
    pd.testing.assert_frame_equal(answers(), answers(rows))


@pytest.mark.parametrize(
    ("narrow", "wide"), [(np.float32([0.1, 0.5]), [0.1, 0.5]), ([False, True], [0, 1])]
)
def test_a_state_is_not_split_by_its_types(narrow, wide):
    put("1.parquet", {"x": narrow})
    put("2.parquet", {"x": wide})
    assert_same_fit(sp.learn("cases", []), sp.learn({"x": wide * 2}, []))


def test_a_column_that_some_files_lack_is_a_gap_there_with_a_warning():
    put("1.parquet", {"SAT": ["good"]})
    put("2.parquet", {"SAT": ["poor"], "Grade": ["A"]})
    with pytest.warns(RuntimeWarning, match=r"no column 'Grade', such as 1\.parquet"):
        found = answers()
    pd.testing.assert_frame_equal(found, answers({"SAT": ["good", "poor"], "Grade": [None, "A"]}))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("2.parquet", {"sat": ["good"]}, "did you mean 'SAT'"),
        ("2.parquet", {"SAT": ["poor", "god"]}, r"row 2, column 'SAT' \(row 1 in 2\.parquet of"),
        ("2.parquet", "", r"2\.parquet cannot be read as Parquet"),
        ("more.csv", "SAT\ngood\n", r"more\.csv is not named as a Parquet file"),
        ("_delta_log/0.json", "{}", "is a Delta Lake table"),
    ],
)
def test_faults_name_their_file(name, content, message):
    put("1.parquet", {"SAT": ["good"]})
    put(name, content)
    with pytest.raises(sp.SepsetError, match=message):
        answers()


def test_a_folder_with_no_files_or_with_a_loop():
    put("_SUCCESS", "")
    with pytest.raises(sp.FormatError, match="no Parquet files"):
        answers()
    Path("cases/again").symlink_to(".")
    with pytest.raises(sp.FormatError, match="a link to a folder that holds it"):
        answers()


def test_a_link_does_not_count_rows_twice():
    put("2024/a.parquet", CASES)
    Path("cases/latest").symlink_to("2024")
    with pytest.raises(sp.FormatError, match="one file, whose rows would count twice"):
        answers()


def test_the_current_folder_is_not_replaced():
    with pytest.raises(sp.DataError, match="is the current folder"), replacing_folder("."):
        pass


def test_a_long_file_is_divided_between_its_row_groups():
    put("a.parquet", CASES, row_group_size=5)
    parts = open_folder(Path("cases/a.parquet")).divided(8)
    found = [answers(part.source()).id.tolist() for part in parts]
    assert found == [list(range(10)), list(range(10, 20)), list(range(20, 24))]


def test_earlier_answers_are_replaced_only_by_complete_ones():
    put("a.parquet", CASES)
    assert run(["predict", "student", "cases", "-t", "SAT", "-o", "out"]) == 0
    assert run(["predict", "student", "cases", "-t", "Letter", "-o", "out/"]) == 0
    put("b.parquet", CASES.assign(SAT="god"))
    assert run(["predict", "student", "cases", "-t", "Grade", "-o", "out"]) == 1
    pd.testing.assert_frame_equal(pd.read_parquet("out"), answers("cases/a.parquet"))
    assert sorted(path.name for path in Path().iterdir()) == ["cases", "out"]


def test_earlier_answers_come_back_if_the_new_cannot_take_their_place(monkeypatch):
    with replacing_folder("out") as new:
        (new / "part.0.parquet").write_text("old")
    rename = Path.rename

    def refuse_new(path, target):
        if path.name.startswith(".") and target.name == "out":
            raise PermissionError
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_new)
    with pytest.raises(PermissionError), replacing_folder("out"):
        pass
    assert [path.read_text() for path in Path().glob("*/part*")] == ["old"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cases/in -o cases/in", "would overwrite the input"),
        ("cases/in -o cases", "would overwrite the input"),
        ("cases/in -o cases/in/out", "would be among the cases"),
        ("cases/in -o cases/other", "not earlier answers, such as part.0.parquet"),
        ("cases/in --scheduler tcp://127.0.0.1:0", "it must name a folder"),
        ("cases/a.csv -o out --scheduler tcp://127.0.0.1:0", "needs a Parquet file or a folder"),
        ("case -o out.csv", "case: No such file"),
    ],
)
def test_data_is_never_replaced(words, message, capsys):
    for name in ("in/part.0.parquet", "other/part.0.parquet"):
        put(name, CASES)
    put("a.csv", "SAT\ngood\n")
    assert run(["predict", "student", *words.split()]) == 1 + ("--scheduler" in words)
    assert message in capsys.readouterr().err
    assert len(list(Path().rglob("*.parquet"))) == 2


def test_em_spills_to_disk_with_the_same_result(monkeypatch):
    from sepset.learning import shards

    frame, prior = rows_of(STUDENT, 3000, 0.3), STUDENT.uncertain(5)
    expected, stored, store = prior.fit(frame, 0, method="map"), [], shards._stored
    monkeypatch.setattr("sepset.learning.training._BLOCK_ROWS", 256)
    monkeypatch.setattr("sepset.learning.digest._CUT_CELLS", 1000)
    monkeypatch.setattr(shards, "_SHARD_BYTES", 2000)
    monkeypatch.setattr(shards, "_stored", lambda f, v: stored.append(type(v)) or store(f, v))
    assert_same_fit(prior.fit(frame, 0, method="map"), expected, 1e-12)
    assert stored.count(shards.Gaps) > 1


def test_the_memory_of_em_does_not_grow_with_distinct_rows(monkeypatch):
    import tracemalloc

    names = [f"X{i}" for i in range(30)]
    model = sp.BayesianNetwork(
        sp.Table("Z", [0, 1], sp.Dirichlet(1.0), latent=True),
        *(sp.Table(name, [0, 1], sp.Dirichlet(1.0), ["Z"]) for name in names),
    )
    monkeypatch.setattr("sepset.learning.digest._CUT_CELLS", 1000)
    monkeypatch.setattr("sepset.learning.shards._SHARD_BYTES", 2**16)
    monkeypatch.setattr("sepset.learning.training._BLOCK_ROWS", 1024)

    def peak(rows):
        random = np.random.default_rng(0)
        codes = (random.random((30, rows)) < random.choice([0.2, 0.8], rows)).astype(np.int8)
        tracemalloc.start()
        try:
            fitted = model.fit(dict(zip(names, codes, strict=True)), 0, method="map")
            assert sorted(fitted.mean_network().table("X0")[:, 0]) == pytest.approx([0.2, 0.8], 0.1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(3000)  # Loading the kernels would hide any growth.
    assert peak(18_000) < 1.2 * peak(6000)
