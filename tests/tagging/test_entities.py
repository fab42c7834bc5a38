import itertools
import re

import pytest

import sepset as sp
from sepset.text.entities import Score, Span, entity_scores, spans_of, tags_of

SPANS = [Span(0, 3, "PER"), Span(3, 4, "PER"), Span(4, 5, "work-of-art"), Span(6, 8, "LOC")]


@pytest.mark.parametrize(
    "tags",
    [
        "I-PER I-PER I-PER B-PER I-work-of-art O I-LOC I-LOC",
        "B-PER I-PER I-PER B-PER B-work-of-art O B-LOC I-LOC",
        "I-PER I-PER E-PER E-PER E-work-of-art O I-LOC E-LOC",
        "B-PER I-PER E-PER S-PER S-work-of-art O B-LOC E-LOC",
        "B-PER I-PER L-PER U-PER U-work-of-art O B-LOC L-LOC",
        "B_PER M_PER E_PER W_PER W_work-of-art O B_LOC E_LOC",
    ],
)
def test_every_scheme_gives_the_same_spans(tags):
    assert spans_of(tags.split()) == SPANS


def test_all_short_sequences_match_a_regular_expression():
    letters = {"O": "o", "B-X": "X", "I-X": "x", "B-Y": "Y", "I-Y": "y"}
    for tags in itertools.product(letters, repeat=4):
        found = re.finditer("[Xx]x*|[Yy]y*", "".join(map(letters.get, tags)))
        spans = [Span(*match.span(), match[0][0].upper()) for match in found]
        assert spans_of(tags) == spans == spans_of(tags_of(spans, 4))


def test_bare_letters_are_entities_of_one_unnamed_type():
    assert tags_of(spans_of(["I", "I", "O", "B"]), 4) == ["B", "I", "O", "B"]


def test_only_whole_entities_count():
    actual = [["B-PER", "I-PER", "O", "B-LOC"], ["B-LOC", "O", "B-ORG"], []]
    predicted = [["B-PER", "O", "O", "I-LOC"], ["B-ORG", "B-MISC", "B-ORG"], []]
    scores = entity_scores(actual, predicted)
    assert (scores.precision, scores.recall, scores.f1) == (2 / 5, 2 / 4, 4 / 9)
    assert list(scores.by_type.items()) == [
        ("LOC", Score(1, 1, 2)),
        ("MISC", Score(0, 1, 0)),
        ("ORG", Score(1, 2, 1)),
        ("PER", Score(0, 1, 1)),
    ]


def test_no_entities_score_zero():
    scores = entity_scores([["O"]], [["O"]])
    assert (scores.precision, scores.recall, scores.f1, scores.by_type) == (0, 0, 0, {})


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([["O"]], [], "1 sentences have 0"),
        ([["O"]], [["O", "O"]], "sentence 0 has 1 tags but 2"),
        (["O"], ["O"], "flat list"),
        ([["PER"]], [["O"]], "'PER' is no entity tag"),
        ([["B-"]], [["O"]], "'B-' is no entity tag"),
        ([[0]], [["O"]], "0 is no entity tag"),
    ],
)
def test_bad_tags_are_refused(actual, predicted, message):
    with pytest.raises(sp.DataError, match=message):
        entity_scores(actual, predicted)
