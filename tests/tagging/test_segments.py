import random

import pytest

from sepset.text.segments import sentences_in


def cut(text, entities=()):
    sentences = sentences_in(text, entities)
    return " | ".join(" ".join(text[start:end] for start, end in each) for each in sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("\ufeff \n", ""),
        ("Ada's dog didn't bark. I'm glad!", "Ada 's dog did n't bark . | I 'm glad !"),
        ("O\u2019Neal\u2019s can\u2019t", "O\u2019Neal \u2019s ca n\u2019t"),
        ("Lt. Gen. J. R. Early left St. Louis.", "Lt. Gen. J. R. Early left St. Louis ."),
        ("The U.S. Army is in the U.S. It grew.", "The U.S. Army is in the U.S. | It grew ."),
        ('He said "Go." "Why?" she asked.', 'He said " Go . " | " Why ? " she asked .'),
        ("(See it.) Then stop... now", "( See it . ) | Then stop ... now"),
        ("AT&T's F-16s--and Jean-Luc", "AT&T 's F-16s -- and Jean-Luc"),
        (
            "£2,500.50, 15% at 6:30. No. 7. No. Yes",
            "£2,500.50 , 15% at 6:30 . | No. 7 . | No . | Yes",
        ),
        ("@ada #fun http://a.example/b?c=1. Hi", "@ada #fun http://a.example/b?c=1 . | Hi"),
        ("a.b@example.org, example.com", "a.b@example.org , example.com"),
        ("New\nYork\r\nCity\r\n \r\nnext\n\nlast", "New York City | next | last"),
        ("Jose\u0301 नई दिल्ली। Да", "Jose\u0301 नई दिल्ली । | Да"),
        ("É. Zola, E\u0301. Zola, Ł. Nowak", "É. Zola , E\u0301. Zola , Ł. Nowak"),
        ("Mr.Smith met J.R.R.Tolkien", "Mr. Smith met J.R.R. Tolkien"),
        ("Ada¹ won.[12] Tom lost.² So", "Ada ¹ won . [12] | Tom lost . ² | So"),
        ("_Ada King_ a_b @_c_", "_ Ada King _ a_b @_c_"),
        ("By:\r\n - Ada King\n* Tom\n-5 - 6", "By : | - Ada King | * Tom - 5 - 6"),
        ("\u202aAda\u202c \u2066King\u2069 \u00ad", "Ada King"),
        ("\U0001e900\U0001e944\U0001e924 ሰላም። አዲስ", "\U0001e900\U0001e944\U0001e924 ሰላም ። | አዲስ"),
        ("🇳🇴🇸🇪Oslo", "🇳🇴 🇸🇪 Oslo"),
        ("去北京。ABC好", "去 北 京 。 | ABC 好"),
        ("Oslo😂👍🏽👩\u200d🔬", "Oslo 😂 👍🏽 👩\u200d🔬"),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert cut(text) == expected


def test_entities_are_whole_tokens_of_one_sentence():
    assert cut("ex-Yahoo! Japan. Go", [(3, 15)]) == "ex- Yahoo ! Japan . | Go"


def test_every_visible_character_is_in_one_token():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("aB1.'snt-_[]²@#! \n\r\"\u0301北😂\ud800", k=30))
        tokens = [text[start:end] for each in sentences_in(text) for start, end in each]
        assert all(tokens)
        assert "".join(tokens) == "".join(text.split())
