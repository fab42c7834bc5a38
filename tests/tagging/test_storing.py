import hashlib

import numpy as np
import pytest

import sepset as sp
from sepset import formats
from sepset.estimators.stored import document_of
from sepset.text.features import templates
from sepset.text.features.traits import learn_lexicon, traits_of

TEXT = "We met Mr. Hope and Ada Lee. Hope was in the news."


def test_round_trip(linked, tmp_path):
    linked.set_params(threshold=np.float32(0.125), method="loopy").save(tmp_path / "a.sepset")
    loaded = sp.load(tmp_path / "a.sepset")
    assert loaded.get_params() == linked.get_params()
    assert loaded.tag(TEXT) == linked.tag(TEXT) != []
    loaded.save(tmp_path / "b.sepset")
    assert (tmp_path / "b.sepset").read_bytes() == (tmp_path / "a.sepset").read_bytes()


def test_a_file_keeps_its_features_when_the_default_changes(tagger, tmp_path, monkeypatch):
    expected = tagger.tag(TEXT)
    tagger.save(tmp_path / "a.sepset")
    monkeypatch.setitem(templates.FEATURE_SETS, "later", templates.FeatureSet([("a", [(0, 0)])]))
    monkeypatch.setattr("sepset.estimators.entity_tagger.DEFAULT_FEATURES", "later")
    loaded = sp.load(tmp_path / "a.sepset")
    assert loaded.tag(TEXT) == expected
    loaded.fit([["Ada"]], [["B-PER"]]).save(tmp_path / "b.sepset")
    monkeypatch.undo()
    with pytest.raises(sp.FormatError, match="'later', which this release does not know"):
        sp.load(tmp_path / "b.sepset")


def test_named_features_never_change():
    """Saved taggers hold these keys. To change a feature, add a set under a new name."""
    text = "The NEW McCoy-Smith Internationalisation Co. \u2019s 3rd ΔΣ e\u0301 北 😂 the new"
    words = text.split() * 12
    offsets = np.array([0, *range(5, 156, 10), 156])
    traits = traits_of(words, offsets)
    learn_lexicon(traits, offsets, np.arange(156) % 13 // 5).annotate(traits)
    keys = templates.FEATURE_SETS["words-1"].keys(traits, offsets)
    assert hashlib.sha256(keys.astype("<i8")).hexdigest()[:16] == "4490dd1bb9821043"


@pytest.mark.parametrize(
    ("member", "damage"),
    [
        ("types", lambda types: [types[0]] * 2),
        ("link_weights", lambda weights: weights[1:]),
        ("chain/attributes", lambda keys: keys[::-1]),
        ("chain/words", lambda keys: -keys),
        ("chain/uses", lambda uses: uses[1:]),
        ("chain/counts", lambda counts: counts + 9),
        ("chain/labels", lambda labels: labels + 1),
        ("chain/weights", lambda weights: weights * np.nan),
        ("chain/transitions", lambda weights: weights[1:]),
    ],
)
def test_damage_is_named(linked, tmp_path, member, damage):
    whole, name = document_of(linked), member.removeprefix("chain/")
    holder = whole["chain"] if "/" in member else whole
    holder[name] = damage(holder[name])
    formats.write_native(lambda: whole, tmp_path / "a.sepset")
    with pytest.raises(sp.FormatError, match=f"damaged: /{member}"):
        sp.load(tmp_path / "a.sepset")
