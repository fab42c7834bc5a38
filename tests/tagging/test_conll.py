import gzip

import pytest

import sepset as sp
from sepset.text.conll import Document, read_conll

CLEAN = "Ada B-PER\nKing I-PER\nwrote O\n\n# O\n#1 O\nOslo B-LOC\n"
READ = Document(
    [["Ada", "King", "wrote"], ["#", "#1", "Oslo"]],
    [["B-PER", "I-PER", "O"], ["O", "O", "B-LOC"]],
)


@pytest.fixture
def read(tmp_path):
    def written_and_read(text, name="a.conll", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_conll(tmp_path / name, **options)

    return written_and_read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("B-", "I-"),
        CLEAN.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n\n", "\n\t\n \n\xa0\n\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", " \t\t"),
        CLEAN.replace(" ", "    "),
        CLEAN.replace(" ", " NNP B-NP "),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n\n", "\n\n\ufeff"),
        "\n\n-DOCSTART- -X- -X- O\n\n" + CLEAN + "\n-DOCSTART- O\n",
        "# A corpus of two sentences\n# text = Plan B\n" + CLEAN,
        "1 Ada B-PER\n2 King I-PER\n3 wrote O\n\n# id = 2\n1 # O\n2 #1 O\n3 Oslo B-LOC\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == [READ]


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode()), "a.conll.GZ") == [READ]


@pytest.mark.parametrize("divider", ["-DOCSTART- O\n", "\n-DOCSTART-\n\n", "\n# newdoc id = b\n"])
def test_documents(read, divider):
    assert read(CLEAN + divider + CLEAN) == [READ, READ]


def test_tokens_keep_their_odd_spaces(read):
    tokens = ["10\xa0000", "\u3000", "a\u2028b", "\x85", "\u200b"]
    assert read("".join(f"{token} O\n" for token in tokens))[0].sentences == [tokens]
    assert read("New York\tB-LOC\n \tO\n")[0].sentences == [["New York", " "]]


def test_chosen_columns(read):
    expected = Document([["Oslo"]], [["B-LOC"]])
    assert read("x B-LOC Oslo O\n", token_column=3, tag_column=2) == [expected]
    assert read("Oslo B-LOC I-LOC\n", tag_column=2) == [expected]
    assert read("7 CD O\n", token_column=1)[0].sentences == [["7"]]


def test_numbers_are_tokens_where_there_is_no_other_column(read):
    assert read("1 O\n2 O\n")[0].sentences == [["1", "2"]]


def test_files_without_tags_or_without_anything(read):
    assert read("#\nAda\n\nO\n", tagged=False) == [Document([["#", "Ada"], ["O"]])]
    assert read(CLEAN, tagged=False) == [Document(READ.sentences)]
    assert read("") == read("-DOCSTART- O\n\n") == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a O\n\nb PER\n", {}, "line 3: 'PER' is no entity tag"),
        ("a O\n\n# X-PER\n", {}, "line 3: 'X-PER' is no entity tag"),
        ("a O\n\n# PER\n", {}, "line 3: 'PER' is no entity tag"),
        ("O a\n", {}, "line 1: 'a' is no entity tag.*name the column"),
        ("a O x\n", {}, "line 1: 'x' is no entity tag.*name the column"),
        ("a O\nb\n", {}, "line 2: 'b' has 1 column, but line 1 has 2"),
        ("a O\r\nNew York B-LOC\r\n", {}, "line 2: .* has 3 columns.*needs a tab"),
        ("a\tO\n\tO\n", {}, "line 2: the token is missing"),
        ("1 a O\n\n2 b O\n", {}, "line 1: column 1 holds only numbers"),
        ("1-1 a\n1-2 b\n", {"tagged": False}, "column 1 holds only numbers"),
        ("1 0-3 Ada O\n2 4-8 sang O\n", {}, "column 2 holds only numbers"),
        ("Bank B-ORG O\nOslo I-ORG B-LOC\n\nRome B-LOC O\n", {}, "columns 2 and 3 both hold"),
        ("Ada B-PER\u200b\nKing I-PER\n", {}, "line 1: .* is no entity tag"),
        ("\nI\n", {}, "line 2: it needs a token and a tag"),
        ("a O\n", {"tag_column": 3}, "line 1: it has no column 3"),
        ("a O\n", {"token_column": 0}, "count from 1"),
        (b"Jos\xe9 B-PER\n", {}, "not UTF-8"),
    ],
)
def test_faults_name_their_line(read, text, options, message):
    with pytest.raises(sp.SepsetError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("wikigold/wikigold", (145, 1696, 39007, 3558)), ("wnut17/train", (1, 3394, 62730, 1975))],
)
def test_public_corpora_are_read_whole(data, name, counts):
    documents = read_conll(data / f"text/{name}.conll.gz")
    tags = [tags for document in documents for tags in document.tags]
    entities = sum(tag.startswith("B-") for sentence in tags for tag in sentence)
    assert (len(documents), len(tags), sum(map(len, tags)), entities) == counts
