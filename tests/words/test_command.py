import csv
import gzip
import io
import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from words.samples import LABELS, NEW, TEXTS, sms_spam

import sepset as sp
from sepset.estimators import MultinomialNB, TextClassifier

FRAME = pd.DataFrame({"label": LABELS, "text": TEXTS})
TABS = "".join(f"{label}\t{text}\n" for label, text in zip(LABELS, TEXTS, strict=True))
CSV = FRAME.to_csv(index=False)


def write(name, text):
    Path(name).write_bytes((gzip.compress if name.endswith(".gz") else bytes)(text.encode()))


def records(result):
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out, newline="")))


@pytest.fixture
def model(sepset):
    fitted = TextClassifier().fit(TEXTS, LABELS)
    fitted.save("m.sepset")
    return fitted


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.txt", TABS, ""),
        ("a.gz", "\ufeff\n" + TABS.replace("\n", "\r\n\r\n").rstrip(), ""),
        ("a", TABS.replace("Win", '"Win').replace("£100", '£100"').replace(" at", "\tat"), ""),
        ("a.txt", "Label\tText\r" + TABS.replace("\n", "\r").replace("ham", "ham ", 1), ""),
        ("a.txt", "v1\tv2\n" + TABS, "--label-column v1 --text-column v2"),
        (
            "a.txt",
            FRAME.iloc[:, ::-1].to_csv(sep="\t", header=False, index=False),
            "--columns text,label",
        ),
        ("a.tsv", TABS, "--layout tabs"),
        ("a.txt", CSV, ""),
        ("a.txt", FRAME.to_csv(sep="\t", quoting=csv.QUOTE_ALL), ""),
        ("a.csv", CSV + ",\n,\n", ""),
        ("a.csv", CSV.replace("now, win", "now,\nwin"), ""),
        ("a.csv.gz", "My messages\n\n" + FRAME.to_csv(sep=";"), ""),
        ("a.csv", FRAME.to_csv(header=False, index=False), "--columns label,text"),
    ],
)
def test_every_layout_trains_the_same_model(sepset, model, name, text, options):
    write(name, text)
    assert sepset(f"classify train {name} -o new.sepset {options}").err == ""
    assert Path("new.sepset").read_bytes() == Path("m.sepset").read_bytes()


def test_settings_weights_and_numbered_classes(sepset):
    frame = FRAME.assign(label=[10, 10, 2, 2, 2], n=[2, 0, 1, 1, 0.5])
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv")
    expected = TextClassifier(ngrams=2, family="bernoulli", alpha=0.5)
    expected.fit(frame["text"], frame["label"], frame["n"])
    for name in ("a.parquet", "a.csv"):
        options = "--ngrams 2 --family bernoulli --alpha 0.5 --weights n --json"
        facts = sepset(f"classify train {name} -o m.sepset {options}").json()
        assert (facts["classes"], facts["training_cases"]) == ([2, 10], [2.5, 2])
        assert_allclose(sp.load("m.sepset").predict_proba(NEW), expected.predict_proba(NEW))
        assert (
            sepset(f"classify evaluate m.sepset {name} --weights n --json").json()["cases"] == 4.5
        )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", TABS + "the rest of it\n", "line 6: expected label TAB text"),
        ("a.txt", TABS + "\tno label\n", "line 6: the document has no label"),
        ("a.txt", TABS + "NA\tno label\n", "'NA' marks a gap"),
        ("a.txt", TABS + "Ham\thi\n", "both 'ham' and 'Ham'"),
        ("a.txt", "kind\tbody\n" + TABS, "line 1: no other line has the label 'kind'"),
        ("a.txt", "".join(f"text {n}\tham\n" for n in range(30)), "30 labels for 30 documents"),
        ("a.txt", TABS + "ham.\thi\n", "labels 'ham' and 'ham.'"),
        ("a.csv", 'id,label,text\nx,ham,"a\ny,spam,b"\nz,spam,c\n', "line 2: this quoted text"),
        ("a.txt", TABS.replace("\t", "\t7\t"), "has 3 columns"),
        ("a.txt", "", "no labelled documents"),
        ("a.csv", "label,text\n", "no labelled documents"),
        ("a.csv", CSV + CSV, "line 7: 'label' is the column's name"),
        ("a.csv", "ham,first\n" + CSV, "line 1: this may be a case"),
        ("a.csv", CSV.replace("text", "texts"), "no column 'text'; did you mean 'texts'"),
        ("a.csv", 'label,text\nham,"a\nspam,b"\nspam,c\n', "line 2: this quoted text runs over"),
        ("a.tsv", 'label\ttext\nham\t"a\nspam\tb"\n', "line 2: this quoted text runs over"),
        ("a.tsv", TABS, "no header"),
        ("a.jsonl", "{}", "no table or plain text"),
    ],
)
def test_doubtful_files_are_refused(sepset, name, text, message):
    write(name, text)
    assert message in sepset(f"classify train {name} -o m.sepset").error()
    assert [path.name for path in Path().iterdir()] == [name]


def test_evaluate(sepset, model):
    write("a.txt", "spam\twin\nHAM\tcash\nham\tlunch\nham\tmum\n\tnoon\n")
    scores = sepset("classify evaluate m.sepset a.txt --json").json()
    logs = model.predict_log_proba(["win", "cash", "lunch", "mum"])
    assert scores["log_score"] == pytest.approx(logs[range(4), [1, 0, 0, 0]].mean())
    assert (scores["accuracy"], scores["missing"]) == (0.75, 1)
    assert scores["confusion"] == [[2, 1], [0, 1]]
    last = sepset("classify evaluate m.sepset a.txt").out.splitlines()[-1]
    assert last.split() == ["spam", "1", "0.5000", "1.0000", "0.6667"]
    write("a.txt", "ham\tx\nspan\ty\n")
    assert (
        "line 2: the model has no class 'span'"
        in sepset("classify evaluate m.sepset a.txt").error()
    )


def test_a_tie_is_scored_as_it_is_answered(sepset):
    model = TextClassifier().fit(["win", "lunch"], [2**63 + 1, 2**63])
    model.save("m.sepset")
    write("a.txt", f"{2**63 + 1}\twin\n{2**63 + 1}\tunseen\n")
    answers = records(sepset("classify apply m.sepset a.txt"))
    assert [int(row["prediction"]) for row in answers] == [2**63 + 1, 2**63]
    assert sepset("classify evaluate m.sepset a.txt --json").json()["accuracy"] == 0.5


def test_a_missing_weight_is_placed(sepset):
    write("a.csv", "label,text,w\na,x,2\n,,\nb,y,\n")
    error = sepset("classify train a.csv -o m.sepset --weights w").error()
    assert "line 4: the document has no weight" in error


def test_each_line_gets_an_answer(sepset, model, monkeypatch):
    monkeypatch.setattr("sepset.data.text._CHUNK", 20)
    lines = ['"win', "", "a\tb\u2028c\x85d\x0ce", 'cash"', *NEW]
    write("a.txt", "\r\n".join(lines) + "\r\n")
    rows = records(sepset("classify apply m.sepset a.txt"))
    assert [row["text"] for row in rows] == lines
    assert [row["prediction"] for row in rows] == model.predict(lines).tolist()
    assert_allclose([float(row["label=spam"]) for row in rows], model.predict_proba(lines)[:, 1])
    assert [row["unseen"] for row in rows[:3]] == ["0", "", "1"]


def test_apply_streams(sepset, model, monkeypatch):
    monkeypatch.setattr("sepset.data.text._CHUNK", 20)
    write("a.txt", TABS * 2 + "no tab\n")
    result = sepset("classify apply m.sepset a.txt")
    assert ("line 11" in result.err, len(result.out.splitlines()) > 5) == (True, True)
    assert sepset("classify apply m.sepset a.txt -o out.csv").status == 1
    assert not Path("out.csv").exists()


def test_no_row_is_taken_for_a_header_or_swallowed(sepset, model):
    write("a.txt", "ham\ttext\nspam\twin\n")
    assert len(records(sepset("classify apply m.sepset a.txt"))) == 2
    write("a.csv", 'id,text\n1,"win\n2,lunch"\n')
    assert "--layout table" in sepset("classify apply m.sepset a.csv").error()
    assert len(records(sepset("classify apply m.sepset a.csv --layout table"))) == 1


def test_a_pipe(sepset, model):
    source, sink = os.pipe()
    os.write(sink, b"win\nlunch")
    os.close(sink)
    rows = records(sepset(f"classify apply m.sepset /dev/fd/{source}"))
    os.close(source)
    assert [row["prediction"] for row in rows] == ["spam", "ham"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", TABS),
        ("a.csv", CSV),
        ("a.txt", CSV),
        ("a", re.sub(r"(.*)\t(.*)", r"\2\t\1", TABS)),
    ],
)
def test_labels_are_copied_and_never_read_as_words(sepset, model, name, text):
    write(name, text)
    assert sepset(f"classify apply m.sepset {name} -o out.parquet").status == 0
    found = pd.read_parquet("out.parquet")
    assert found[["label", "text"]].to_numpy().tolist() == FRAME.to_numpy().tolist()
    assert not found["unseen"].any()


def test_intervals_and_reasons_as_json(sepset, model):
    (row,) = sepset(
        "classify apply m.sepset --json --level 0.8 --explain 1 --text", "win now"
    ).json()
    low, high = model.credible_interval(["win now"], 0.8)
    assert (row["label=spam low"], row["label=spam high"]) == (low[0, 1], high[0, 1])
    assert (row["because"], row["epistemic"]) == (
        f"win ×{(3 / 26) / (1 / 27):.2f}",
        model.epistemic(["win now"])[0],
    )
    write("empty.txt", "")
    assert sepset("classify apply m.sepset empty.txt --json --explain 1 --level 0.9").json() == []


def test_text_stays_text(sepset, monkeypatch):
    write("a.txt", "=1+1\t@sum(A1) \x1b[2J\n\x1b[31mred\tplain\n")
    assert "\x1b" not in sepset("classify train a.txt -o m.sepset").out
    row, _ = records(sepset("classify apply m.sepset a.txt"))
    assert (row["label"], row["prediction"], row["text"][:5]) == ("'=1+1", "'=1+1", "'@sum")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b" not in sepset("classify apply m.sepset a.txt").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train a.csv -o a.bif", "must end in .sepset"),
        ("train a.csv -o b.sepset --layout lines", "no labels"),
        ("train a.csv -o b.sepset --ngrams 0", "1 to 8"),
        ("train a.csv -o b.sepset --label-column text", "different columns"),
        ("apply m.sepset", "either a file or --text"),
        ("apply m.sepset a.csv -o a.csv", "overwrite the input"),
        ("apply m.sepset a.csv --level 90", "between 0 and 1"),
        ("apply m.sepset a.csv", "both be named 'prediction'"),
        ("apply m.sepset --text \udcff", "not UTF-8"),
        ("apply student.sepset a.csv", "is of type BayesianNetwork"),
    ],
)
def test_bad_arguments(sepset, model, arguments, message):
    FRAME.assign(prediction=1).to_csv("a.csv", index=False)
    sp.examples.student().save("student.sepset")
    assert message in sepset(f"classify {arguments}").error()


def test_a_class_with_a_lone_surrogate_is_written_with_an_escape(sepset):
    TextClassifier().fit(["win", "lunch"], ["sp\udce9m", "ham"]).save("m.sepset")
    (row,) = records(sepset("classify apply m.sepset --text win"))
    assert row["prediction"] == r"sp\udce9m"
    assert float(row[r"label=sp\udce9m"]) == pytest.approx(2 / 3)


def test_a_network_command_refuses_a_classifier(sepset, model):
    assert "TextClassifier, which is no network" in sepset("query m.sepset").error()


def test_info_says_what_an_estimator_holds(sepset, model):
    facts = sepset("info m.sepset --json").json()
    assert (facts["kind"], facts["terms"], facts["training_cases"]) == (
        "TextClassifier",
        16,
        [3, 2],
    )
    MultinomialNB.from_table({"a": {"x": 0.5}, "b": {"x": 0.1}}).save("b.sepset")
    lines = [" ".join(line.split()) for line in sepset("info b.sepset").out.splitlines()]
    assert lines[:3] == ["kind MultinomialNB", "features 2", "feature names x, other words"]


def test_sms_spam_loses_no_row(sepset, data):
    path, (texts, labels) = str(data / "text/sms_spam/SMSSpamCollection.gz"), sms_spam(data)
    assert sepset("classify train -o m.sepset --json", path).json()["training_cases"] == [4827, 747]
    assert sepset("classify apply m.sepset -o out.parquet", path).status == 0
    found = pd.read_parquet("out.parquet")
    assert (found["text"].tolist(), found["label"].tolist()) == (texts, labels)
