import pickle
import unicodedata

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from tagging.corpus import as_conll, document, documents

import sepset as sp
from sepset.estimators import EntityTagger
from sepset.text.conll import Document
from sepset.text.entities import entity_scores, spans_of, tags_of

TEXT = "😂  We flew to Zürich from New\r\nYork.\n\nWe met Mr. Quill and Ada Lee."
HOPE = "We met Mr. Hope and Ada Lee. Hope was in the news."


def named(entities):
    return [(entity.text, entity.type) for entity in entities]


def test_raw_text_has_exact_offsets(tagger):
    entities = tagger.tag(TEXT)
    assert named(entities) == [
        ("Zürich", "LOC"),
        ("New\r\nYork", "LOC"),
        ("Quill", "PER"),
        ("Ada Lee", "PER"),
    ]
    assert [TEXT[e.start : e.end] for e in entities] == [e.text for e in entities]
    assert entities[-1][-3:] == (1, 5, 7)
    assert (entities.method, entities.exact, entities.approximation) == ("chain", True, None)


def test_tokens_have_offsets_in_their_joined_text(tagger):
    sentences = [["We", "hope"], [], ["We", "flew", "to", "New", "York", "."]]
    (entity,) = tagger.tag(sentences)
    assert "We hope\nWe flew to New York ."[entity.start : entity.end] == entity.text == "New York"
    assert entity[-3:] == (2, 3, 5)


def test_predictions_have_the_shape_of_their_documents(tagger):
    tokens, tags = ["We", "flew", "to", "New", "York"], ["O", "O", "O", "B-LOC", "I-LOC"]
    forms = [tokens, np.array(tokens), [tokens, []], Document([tokens]), " ".join(tokens), [], ""]
    expected = [tags, tags, [tags, []], [tags], [(11, 19, "LOC")], [], []]
    assert tagger.predict(forms) == expected
    assert tagger.score(forms, expected) == 1


@pytest.mark.parametrize("links", [False, True])
def test_empty_and_strange_documents(linked, links):
    linked.set_params(links=links)
    assert linked.tag_many([]) == linked.predict([]) == []
    assert linked.tag_many(["", " \n", [], [[]], Document([])]) == [[]] * 5
    (tags,) = linked.predict([["", "\0", "\ud800", "İß", "x" * 5000, "北京"]])
    assert len(tags) == 6


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (["We met Ada Lee.", "We left."], "holds texts, not tokens"),
        ([("Ada", "NNP"), ("sang", "VBD")], "looks like tokens with their tags"),
        (float("nan"), "a document is a string"),
    ],
)
def test_what_is_no_document_is_refused(tagger, wrong, message):
    with pytest.raises(sp.DataError, match=f"document 2: .*{message}"):
        tagger.tag_many([["New York", "Ho Chi Minh"], [("We", "left"), ("So",)], wrong])


@pytest.mark.parametrize("threshold", [0.001, 0.25, 0.9])
def test_tags_are_legal_and_agree_with_entities_and_scores(tagger, threshold):
    rng, words = np.random.default_rng(0), ["York", "Lee", "New", "Mr.", "to", "Zed", "."]
    sentences = [rng.choice(words, rng.integers(9)).tolist() for _ in range(60)]
    tagger.set_params(threshold=threshold)
    predicted = tagger.predict(sentences)
    for tags, entities in zip(predicted, tagger.tag_many(sentences), strict=True):
        assert tags == tags_of([(e.token_start, e.token_end, e.type) for e in entities], len(tags))
        assert tags == tags_of(spans_of(tags), len(tags))
        assert all(threshold < entity.confidence <= 1 for entity in entities)
    actual = [["B-PER" if word == "Lee" else "O" for word in each] for each in sentences]
    expected = entity_scores(actual, predicted).by_type
    assert tagger.evaluate([sentences], [actual]).by_type == expected


@pytest.mark.parametrize("links", [False, True])
def test_an_answer_does_not_depend_on_the_batch(linked, links, monkeypatch):
    texts = [TEXT, "", HOPE, HOPE, "We hope.", TEXT, ""]
    alone = [linked.set_params(links=links).tag(text) for text in texts]
    monkeypatch.setattr("sepset.estimators.tagging.finding._BLOCK_TOKENS", 16)
    together = linked.tag_many(texts)
    assert together == alone
    assert [each.method for each in together] == [each.method for each in alone]


def test_spellings_of_one_text_agree(tagger):
    text = "We met Mr. O'Café and Ada Lee's son."
    twins = [text, unicodedata.normalize("NFD", text), text.replace("'", "\u2019")]
    assert len({tuple(e.confidence for e in each) for each in tagger.tag_many(twins)}) == 1


@pytest.mark.parametrize("method", ["auto", "exact", "loopy"])
def test_a_bare_surname_draws_on_an_earlier_mention(linked, tagger, method):
    entities = linked.set_params(method=method, threshold=0.5).tag(HOPE)
    assert named(entities) == [("Hope", "PER"), ("Ada Lee", "PER"), ("Hope", "PER")]
    assert (entities.method, entities.exact) == (method.replace("auto", "exact"), method != "loopy")
    assert named(tagger.set_params(threshold=0.5).tag(HOPE)) == named(entities)[:2]
    assert linked.tag_many([HOPE[:28], HOPE[29:]])[1] == []


def test_propagation_that_does_not_settle_says_so(linked, monkeypatch):
    monkeypatch.setattr("sepset.estimators.tagging.skip_chain._LOOPY_SECONDS_A_TOKEN", 1e-9)
    with pytest.warns(sp.NotConverged, match="did not settle in .* 'We met Mr. Hope and'"):
        results = linked.set_params(method="loopy").tag_many(["", f"{HOPE} {HOPE}"])
    assert not results[1].approximation.converged


def test_links_settle_the_type_of_an_unseen_name(linked):
    later = " Zedley was in the news."
    for opening, kind in [("We met Mr. Zedley.", "PER"), ("We flew to Zedley from afar.", "LOC")]:
        assert named(linked.tag(opening + later)) == [("Zedley", kind)] * 2


def test_every_form_of_training_data_gives_one_model(tmp_path):
    corpus = documents()[:6]
    (path := tmp_path / "a.conll").write_text(as_conll(corpus))
    sentences = [tokens for each in corpus for tokens in each.sentences]
    tags = [own for each in corpus for own in each.tags]
    iob1 = [[tag.replace("B-", "I-") for tag in own] for own in tags]
    texts, spans = [" ".join(tokens) + " " for tokens in sentences], []
    for tokens, own in zip(sentences, tags, strict=True):
        at = np.cumsum([0, *(len(token) + 1 for token in tokens)])
        spans.append([(at[start], at[end], kind) for start, end, kind in spans_of(own)])
    forms = [(corpus,), (path,), (sentences, iob1), ([sentences], [tags]), (texts, spans)]
    first, *others = (EntityTagger().fit(*form).tag(TEXT) for form in forms)
    assert first
    assert others == [first] * 4


def test_one_sentence_is_enough():
    model = EntityTagger(c2=0.01).fit([["Ada", "sang"]], [["B", "O"]])
    assert model.predict([["Ada", "sang"]]) == [["B", "O"]]


def test_an_entity_that_tokens_cannot_express_counts_as_missed(tagger):
    scores = tagger.evaluate(["We met Mr. Quill and Ada Lee."], [[(11, 14, "PER")]])
    assert (scores.correct, scores.predicted, scores.actual) == (0, 2, 1)


def test_scikit_learn_can_use_it(linked):
    assert clone(linked).get_params() == linked.get_params()
    assert pickle.loads(pickle.dumps(linked)).tag(HOPE) == linked.tag(HOPE)
    assert cross_val_score(EntityTagger(), documents()[:16], cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "0 training tokens hold no entity"),
        ([["a", "b"]], [["O", "O"]], "2 training tokens hold no entity"),
        ([["a"]], None, "document 0: it has no tags"),
        ([["a"]], [], "X has 1 documents, but y has 0"),
        ([["a"], ["b"]], [["O"], ["O", "O"]], "document 1: sentence 0 has 1 tokens but 2 tags"),
        ([[["a"], ["b"]]], [[["O"]]], "2 sentences, but tags for 1"),
        ([["a"]], [["PER"]], "'PER' is no entity tag"),
        ([["a", None]], [["O", "B-X"]], "the token None is not a string"),
        ([[{"word": "a"}]], [[["B-X"]]], "a sentence is a list of tokens"),
        ([None], [[]], "a document is a string"),
        ("a.conll", None, "pass a `Path`"),
        (["Ada", "sang"], ["B-X", "O"], r"list of \(start, end, type\)"),
        (["Ada sang"], [["B-X", "O"]], r"is \(start, end, type\), not 'B-X'"),
        (["Ada sang"], [[(0, 9, "X")]], "outside 8 characters"),
        (["Ada sang"], [[(3, 4, "X")]], "is blank"),
        (["Ada sang"], [[(0, 3, "X"), (2, 8, "Y")]], "overlap"),
    ],
)
def test_bad_training_data(X, y, message):
    with pytest.raises(sp.DataError, match=message):
        EntityTagger().fit(X, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"c1": -1},
        {"c2": np.nan},
        {"max_iterations": 0},
        {"threshold": 0},
        {"threshold": 1},
        {"links": "no"},
        {"method": "lopy"},
    ],
)
def test_bad_settings(setting):
    with pytest.raises(sp.DataError, match=next(iter(setting))):
        EntityTagger(**setting).fit([["Ada"]], [["B-PER"]])


def test_a_setting_changed_after_training_is_checked(tagger):
    with pytest.raises(sp.DataError, match="threshold"):
        tagger.set_params(threshold="high").tag("")


def test_what_was_not_learned_is_refused():
    corpus = [document("Ada/B-PER sang", "Tom/B-PER left")]
    with pytest.raises(NotFittedError) as caught:
        EntityTagger().tag("Ada")
    assert isinstance(caught.value, sp.SepsetError)
    with pytest.raises(sp.DataError, match="repeat a capitalised word"):
        EntityTagger(links=True).fit(corpus)
    with pytest.raises(sp.DataError, match="trained without links"):
        EntityTagger().fit(corpus).set_params(links=True).tag("Ada")
    with pytest.raises(sp.DataError, match="no tokens to score"):
        EntityTagger().fit(corpus).evaluate([])
