# ruff: noqa: RUF001
import pickle
import random
import unicodedata
from collections import Counter

import numpy as np
import pytest
from words import oracle

from sepset.text.words.documents import Documents
from sepset.text.words.terms import split
from sepset.text.words.vocabulary import Vocabulary


def terms(text, ngrams=1):
    (block,) = Documents([text]).blocks()
    return split(block, ngrams)[0].texts()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't WIN £100, snake_case+2!", "don t win £ 100 snake_case 2"),
        ("Straße STRASSE ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ"),
        ("İyi iyi ılık", "iyi iyi ılık"),
        ("caf\xe9 CAFE\u0301 cafe", "caf\xe9 caf\xe9 cafe"),
        ("Vie\u0302\u0323t Vie\u0323\u0302t", "việt việt"),
        ("ＦＲＥＥ 𝐟𝐫𝐞𝐞 ﬁne Acme™ 1½", "free free fine acme ™ 1½"),
        ("fr\xadee fr\u200bee \ufefffree می\u200cخواهم", "free free free میخواهم"),
        ("मुझे हिन्दी पसंद है।", "मुझे हिन्दी पसंद है"),
        ("한국어 \u1112\u1161\u11ab", "한국어 한"),
        ("我爱你。好iPhone", "我 我爱 爱 爱你 你 好 iphone"),
        ("ｶﾞｽ か\u3099", "ガ ガス ス が"),
        ("กินดี", "กิ กิน น นดี ดี"),
        ("ok👍🏽👍❤\ufe0f🇫🇷🇩🇪", "ok 👍 👍 ❤ 🇫🇷 🇩🇪"),
        ("👩\u200d🔬\u200da\U0001fa77", "👩\u200d🔬 a \U0001fa77"),
        ("a\ud83db\0c \u0301d\U0010ffff", "a b c d"),
        ("جم\u0640\u0640يل جميل", "جميل جميل"),
        (" ... ", ""),
        ("", ""),
    ],
)
def test_known_answers(text, expected):
    assert terms(text) == expected.split()


def test_ngrams_run_over_punctuation_and_scripts():
    assert terms("Not, good 中文", 3) == [
        *("not", "not good", "not good 中", "good", "good 中", "good 中文", "中", "中文", "文")
    ]


MIXED = (
    "aiIİıZ9_ .,\n$+£ßẞΣςéÅǅᾳᾴΐŉﬃ™½²ｶﾞﷺ´≠∉한각中文々かがーกำี่कक़ि्ൊ👍🏽🇫🇷❤\ufe0f\u200d\u200c\xad"
    "\u0301\u0307\u0323\u0345\u0315\u05b0\u0f73\u20e3\ud800\U00020000"
)


def test_random_text_against_the_oracle():
    rng = random.Random(0)
    for _ in range(1500):
        text, ngrams = "".join(rng.choices(MIXED, k=rng.randrange(12))), rng.randint(1, 3)
        found = terms(text, ngrams)
        assert found == terms(unicodedata.normalize("NFD", text), ngrams), ascii(text)
        assert found == terms(unicodedata.normalize("NFC", text), ngrams), ascii(text)
        # The oracle has made a letter of this mark by the time that it cuts.
        if "\u0345" not in unicodedata.normalize("NFD", text):
            assert found == oracle.terms(text, ngrams), ascii(text)


def test_each_character_of_the_common_scripts_against_the_oracle():
    for codes in (range(0x1100), range(0x1E00, 0x2800), range(0xFB00, 0x10000)):
        text = " ".join(f"x{chr(code)}x" for code in codes if code != 0x37A)
        assert terms(text) == oracle.terms(text)


def test_a_heap_of_marks_is_cut_short():
    (word,) = terms("a" + "\u0301\u0323" * 2000)
    assert len(unicodedata.normalize("NFD", word)) == 31


def counted(texts, ngrams=1):
    vocabulary = Vocabulary()
    blocks = Documents(texts).blocks()
    return vocabulary, [vocabulary.count(*split(block, ngrams), grow=True) for block in blocks]


def test_counts_and_the_order_of_first_appearance_over_many_blocks():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.zipf(1.2, rng.integers(40))) for _ in range(4000)]
    vocabulary, parts = counted(["", *texts, "", ""])
    words = pickle.loads(pickle.dumps(vocabulary)).terms().texts()
    assert len(parts) > 2
    assert words == list(dict.fromkeys(" ".join(texts).split()))
    counts, columns, rows, unseen = parts[0].stacked(parts)
    found = [
        [(words[column], n) for column, n in zip(columns[a:b], counts[a:b], strict=True)]
        for a, b in zip(rows[:-1], rows[1:], strict=True)  # noqa: RUF007
    ]
    assert found == [list(Counter(text.split()).items()) for text in ["", *texts, "", ""]]
    assert not unseen.any()


def thue_morse_words():
    """These collide under every polynomial hash modulo a power of two."""
    one, other = "a", "b"
    for _ in range(10):
        one, other = one + other, other + one
    return ["".join(one if n >> bit & 1 else other for bit in range(8)) for n in range(256)]


@pytest.mark.parametrize(
    "words",
    [
        thue_morse_words,
        lambda: [f"{'x' * 40}{n}{'x' * 40}" for n in range(5000)],
        lambda: [f"{n:b}" for n in range(20_000)],
        lambda: ["a" * n for n in range(1, 700)],
    ],
)
def test_regular_words_do_not_crowd_the_table(words):
    vocabulary, _ = counted(words())
    assert len(set(vocabulary.terms().hashes)) == len(words())
    empty = np.flatnonzero(vocabulary._table.slots == 0)
    assert np.diff(empty).max() < 200


def test_terms_with_one_hash_stay_apart():
    (block,) = Documents(["ab ba abc a ab"]).blocks()
    found, _ = split(block, 1)
    found.hashes[:] = 2**64 - 1
    assert Vocabulary().numbers(found, grow=True).tolist() == [0, 1, 2, 3, 0]
