import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import sepset as sp
from sepset.data.measured import (
    NEW_GROUP,
    group_codes,
    is_one_case,
    levels_of,
    one_case,
    read_blocks,
)
from sepset.data.observed import Observed
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variable, Variables

NAN = np.nan
MODEL = Variables(
    [
        *(Quantity("dose"), Quantity("y"), Quantity("v", 2), Quantity("m", (2, 2))),
        *(Variable("sex", ["f", "m"]), Grouping("ward")),
    ]
)
FRAME = pd.DataFrame(
    {
        "dose": [1.5, NAN, -2e-7],
        "y": [1, 2, 1250],
        "v[0]": [0.25, 1.0, NAN],
        "v[1]": [True, False, True],
        "sex": ["m", None, "f"],
        "ward": [7, NAN, 12],
    }
)


def read(cases, model=MODEL, size=2, **options):
    return Observed.joined([block.rows for block in read_blocks(cases, model, size, **options)])


def labels(*values):
    return np.array(values, object)


def assert_is_frame(rows):
    assert list(rows.values) == ["dose", "y", "v", "sex", "ward"]
    assert_array_equal(rows.values["dose"], [1.5, NAN, -2e-7])
    assert_array_equal(rows.values["y"], [1, 2, 1250])
    assert_array_equal(rows.values["v"], [[0.25, 1], [1, 0], [NAN, 1]])
    assert rows.values["sex"].tolist() == [1, -1, 0]
    assert list(map(repr, rows.values["ward"])) == ["7", "None", "12"]
    assert rows.numbers.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(object),
        lambda frame: frame.set_index("y"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
    ],
)
def test_every_kind_of_table(convert):
    assert_is_frame(read(convert(FRAME)))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda path: FRAME.to_csv(path, index=False)),
        ("a.csv.gz", lambda path: FRAME.to_csv(path, na_rep="NA")),
        ("a.txt", lambda path: FRAME.to_csv(path, index=False, sep=" ", na_rep="?")),
        ("a.parquet", FRAME.to_parquet),
        ("a.xlsx", lambda path: FRAME.to_excel(path, index=False)),
        ("a.csv", lambda path: FRAME.astype({"ward": "Int64"}).to_csv(path, sep=";", decimal=",")),
    ],
)
def test_every_kind_of_file(tmp_path, name, write):
    write(tmp_path / name)
    assert_is_frame(read(tmp_path / name))


def test_arff_numbers_and_weights(saved):
    text = "@relation r\n@attribute y numeric\n@attribute dose real\n@data\n1,?\n{1 2.5},{3}\n"
    rows = read(saved(text, "a.arff"), weights=[2, 2])
    assert_array_equal([rows.values["y"], rows.values["dose"]], [[1, 0], [NAN, 2.5]])
    assert rows.weights.tolist() == [2, 6]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1.5 ", "+2", "\u22123", "1E3", ".5", "TRUE"], [1.5, 2, -3, 1000, 0.5, 1]),
        (["NA", "nan", "?", "", "null", "#N/A", "1"], [NAN] * 6 + [1]),
        (["1.250", "2.375"], [1.25, 2.375]),
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250", "1,234.5"], [1250, 1234.5]),
        (["1,250", "1,234,567"], [1250, 1234567]),
        (["1.250", "1.234,5", "2,125"], [1250, 1234.5, 2.125]),
        (["1.250", "1.234.567"], [1250, 1234567]),
        (["1 234,5", "1\u00a0234", "1'234.5"], [1234.5, 1234, 1234.5]),
        ([1, "2.5", None, decimal.Decimal("0.1")], [1, 2.5, NAN, 0.1]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert_array_equal(read({"y": cells}).values["y"], expected)


@pytest.mark.parametrize(
    "cell",
    ["12 kg", "<5", "inf", "1e999", "2024-03-01", "1.3.24", "12%", "1_000", "-", "None", np.inf],
)
def test_what_is_no_number_is_named_or_a_gap_on_request(cell):
    with pytest.raises(sp.DataError, match=r"row 2, column 'y'.* not a finite number"):
        read({"y": [1, 2, cell]})
    assert_array_equal(read({"y": [1, 2, cell]}, unknown="missing").values["y"], [1, 2, NAN])


@pytest.mark.parametrize(
    "column", [pd.to_datetime(["2024-03-01"]), pd.to_timedelta([1], "s"), [datetime.date.min], [1j]]
)
def test_dates_are_no_numbers(column):
    with pytest.raises(sp.DataError, match="row 0, column 'y'"):
        read({"y": column})


@pytest.mark.parametrize("cells", [["7", "1,250"], ["2.5", "1,250"], ["2,5", "1.250"]])
def test_a_mark_with_two_readings_is_never_guessed(cells):
    with pytest.raises(sp.DataError, match=r"row 1, .* could be 1\.25 or 1250"):
        read({"y": cells}, unknown="missing")


def test_other_columns_show_the_decimal_mark(saved):
    assert read(saved("y;dose\n1,250;0,5\n")).values["y"] == [1.25]
    with pytest.raises(sp.DataError, match=r"line 2 .* could be"):
        read(saved("y;dose\n1.250;0,5\n"))


def test_a_late_decimal_comma_puts_earlier_points_in_doubt(saved, monkeypatch):
    monkeypatch.setattr("sepset.data.text._CHUNK", 8)
    with pytest.raises(sp.DataError, match="in doubt"):
        read(saved("y;dose\n" + "1.250;1\n" * 4 + "3;0,5\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,2\n3,4\n", "columns="),
        ("1.5,2\ny,dose\n3,4\n", "may be a case"),
        ("y,dose\n1,2\ny,dose\n", "repeats the header"),
        ("y,ward\n1,a\n2,ward\n", "repeated header"),
        ("y,dosee\n1,2\n", "did you mean 'dose'"),
        ("y,v0,v1\n1,2,3\n", r"did you mean 'v\[0\]'"),
        ("v,v[0]\n1,2\n", "both whole"),
        ('v\n"[1, 2]"\n', r"columns such as 'v\[0\]'"),
    ],
)
def test_faulty_files(saved, text, message):
    with pytest.raises(sp.DataError, match=message):
        read(saved(text), unknown="missing")


def test_a_file_with_no_header_keeps_its_first_row(saved):
    for text in ("1.5 \t2 \n3 \t4 \n", "  1.5   2\n 3 4\n\n", "1,5;2\n3;4\n"):
        rows = read(saved(text, "a.txt"), columns=["y", "dose"])
        assert_array_equal([rows.values["y"], rows.values["dose"]], [[1.5, 3], [2, 4]])


def test_a_row_of_totals_is_warned_of(saved):
    text = "ward,y,dose\na,1,\na,2,0.5\nb,3,1\nb,4,1\n"
    assert len(read(saved(text + "c,10,1\n"))) == 5
    with pytest.warns(RuntimeWarning, match="row of totals"):
        read(saved(text + "Total,10,2.5\n"))


def test_numbered_columns_do_not_make_a_case_the_header(saved):
    model = Variables([Quantity("x", 2, ["0", "1"])])
    assert read(saved("0,1\n5,1\n"), model).values["x"].tolist() == [[5, 1]]
    with pytest.raises(sp.DataError, match="header or a case"):
        read(saved("1,2.5\n5,1\n"), model)


MATRICES = [[[1, 2], [3, None]], None, [[5, 6], None]]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(MATRICES),
        pa.chunked_array([MATRICES[:1], MATRICES[1:]], pa.list_(pa.list_(pa.int8(), 2), 2)),
        [np.array([[1, 2], [3, NAN]]), NAN, [["5", 6], ["NA", None]]],
        np.array([[[1, 2], [3, NAN]], [[NAN] * 2] * 2, [[5, 6], [NAN] * 2]], np.float32),
        np.ma.masked_equal([[[1, 2], [3, 0]], [[0, 0], [0, 0]], [[5, 6], [0, 0]]], 0),
    ],
)
def test_arrays_in_one_column(column):
    expected = [[1, 2, 3, NAN], [NAN] * 4, [5, 6, NAN, NAN]]
    assert_array_equal(read({"m": column}).values["m"], np.reshape(expected, (3, 2, 2)))


def test_jax_arrays():
    jnp = pytest.importorskip("jax.numpy")
    v, whole = jnp.asarray(np.eye(2)), jnp.asarray(np.arange(2))
    rows = read({"v": v, "y": whole, "ward": whole})
    assert rows.values["v"].tolist() == [[1, 0], [0, 1]]
    assert rows.values["y"].tolist() == rows.values["ward"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ({"y": np.ones((4, 3))}, "shape=3"),
        ({"y": np.ones((4, 1))}, "shape=1"),
        ({"y": [[1, 2], [3, 4]]}, "row 0.*shape=2"),
        ({"y": pa.array([None, [3, 4]])}, "row 1.*shape=2"),
        ({"v": np.ones((2, 3, 4))}, r"shape=\(3, 4\)"),
        ({"v": [[1, 2], [3]]}, "row 1.*shape=1"),
        ({"v": pa.array([[1, 2], None, [3]])}, "row 2.*shape=1"),
        ({"v": np.ones(2)}, "row 0.*not one value"),
        ({"m": pa.array([[1, 2]])}, "row 0.*shape=2"),
        ({"v": pa.array([None, ["1", "x"]])}, "row 1.*'x'"),
    ],
)
def test_wrong_shapes(cases, message):
    with pytest.raises(sp.DataError, match=message):
        read(cases)


@pytest.mark.parametrize("cases", [FRAME, {"y": [1], "v": np.ones((1, 2))}])
def test_an_option_covers_all_the_columns_of_an_array(cases):
    assert "v" not in read(cases, ignore=["v"]).values
    (block,) = read_blocks(cases, MODEL, 9, withheld=["v"], keep=["v"])
    assert "v" not in block.rows.values
    assert block.kept.column_names == [name for name in cases if name.startswith("v")]


def test_an_entry_with_no_column_is_a_gap():
    for rows in (read(FRAME, ignore=["v[0]"]), read(FRAME.drop(columns="v[0]"))):
        assert_array_equal(rows.values["v"], [[NAN, 1], [NAN, 0], [NAN, 1]])


def test_weights_and_empty_tables(saved):
    assert read(saved("y,n\n1,2\n3,0.5\n1,0\n"), weights="n").weights.tolist() == [2, 0.5, 0]
    with pytest.raises(sp.DataError, match="is a variable"):
        read(FRAME, weights="v[0]")
    with pytest.raises(sp.DataError, match="4 weights for 3 rows"):
        read(FRAME, weights=[1] * 4)
    for empty in (FRAME[:0], saved("v[0],ward\n"), {"v": [], "ward": []}):
        assert read(empty).values["v"].shape == (0, 2)


def test_rows_do_not_share_memory_with_the_table():
    y = np.ones(3)
    assert not np.shares_memory(next(read_blocks({"y": y}, MODEL, 9)).rows.values["y"], y)


def test_labels_keep_their_text(saved):
    found = read(saved("ward,y\n01,0\n1,0\n1.1,0\n1.10,0\n St  Ann,0\nNA,0\n")).values["ward"]
    assert levels_of("ward", found).states == ("01", "1", "1.1", "1.10", "St Ann")
    assert found[-1] is None
    assert read({"ward": pd.Categorical(["NA", None])}).values["ward"].tolist() == ["NA", None]


def test_a_number_and_its_text_are_one_group():
    known = levels_of("ward", labels(2, "1", 1, None, "a"))
    assert known.states == (2, "1", "a")
    assert group_codes(labels(1, "2.0", None, "A", 3), known).tolist() == [1, 0, -1, 2, NEW_GROUP]
    assert levels_of("ward", labels("b", 1, "A"), known).states == (2, "1", "a", "b")


def test_two_labels_are_never_merged_unseen():
    with pytest.raises(sp.DataError, match="both 'ab' and 'AB'"):
        levels_of("ward", labels("ab", "AB"))
    with pytest.raises(sp.DataError, match="both '1' and '01'"):
        group_codes(labels("1", "01"), Variable("ward", [1]))
    with pytest.raises(sp.DataError, match="could be '01' or '001'"):
        group_codes(labels(1), Variable("ward", ["01", "001"]))
    with pytest.raises(sp.DataError, match=r"row 1.*lost digits"):
        read({"ward": np.array([NAN, 2.0**60])})


def test_one_case():
    given = {"y": "2,5", "dose": 1, "v[1]": np.float32(0.5), "ward": 3.0, "sex": "M", "m": None}
    assert is_one_case(given, MODEL)
    values = one_case(given, MODEL).values
    assert_array_equal(values.pop("v"), [[NAN, 0.5]])
    assert_array_equal(values.pop("m"), np.full((1, 2, 2), NAN))
    assert {n: v.item() for n, v in values.items()} == {"y": 2.5, "dose": 1, "ward": 3, "sex": 1}
    assert one_case({"sex": {"m"}}, MODEL).soft["sex"].tolist() == [[0, 1]]
    assert one_case({"sex": sp.Likelihood({"m": 2, "f": 1})}, MODEL).soft["sex"].tolist() == [
        [1, 2]
    ]
    labelled = pd.Series({"v[1]": 2, "v[0]": 1})
    assert one_case({"v": labelled}, MODEL).values["v"].tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dosee": 1}, "did you mean 'dose'"),
        ({"y": np.inf}, "finite"),
        ({"y": "1,250"}, "could be"),
        ({"y": {1, 2}}, "no set"),
        ({"y": [1, 2]}, "shape=2"),
        ({"v": 1}, "not one value"),
        ({"v": [1, [2, 3]]}, "finite"),
        ({"v": [1, 2], "v[0]": 1}, "both whole"),
        ({"ward": [1]}, "one group"),
        ({"sex": "x"}, "no state"),
    ],
)
def test_faulty_cases(given, message):
    with pytest.raises(sp.SepsetError, match=message):
        one_case(given, MODEL)


def test_an_array_is_no_column():
    assert is_one_case({"v": [1, None], "sex": {"f"}, "y": np.array(1.0)}, MODEL)
    assert is_one_case(FRAME.iloc[0], MODEL)
    for table in ({"v": [None, [1, 2]]}, {"v": np.ones((2, 2))}, {"y": pl.Series([1])}, FRAME):
        assert not is_one_case(table, MODEL)
