"""A small invented corpus, in which only an earlier mention can settle a bare name's type."""

import random
from string import ascii_lowercase

from sepset.text.conll import Document

COMMON = ["Bath", "Cook", "Reading", "Hunt", "Split", "Wood", "March", "Ward", "Cork", "Page"]
COMMON += ["Sale", "Price", "Hope"]


def sentence(text):
    """From "Mr. Ada/B-PER spoke", the tokens and their tags."""
    pairs = [(word + "/O").split("/")[:2] for word in text.split()]
    return [token for token, _ in pairs], [tag for _, tag in pairs]


def document(*texts):
    return Document(*map(list, zip(*map(sentence, texts), strict=True)))


def documents():
    """Topics are random letters, as are most names. A few names are common words too."""
    rng, made = random.Random(0), []
    for number in range(60):
        name, *topics = ("".join(rng.choices(ascii_lowercase, k=5)).title() for _ in range(5))
        name = name if number % 5 else COMMON[number // 5]
        if number % 2:
            first = rng.choice(["Ada", "Tom", "Eva"])
            opening, kind = f"We met Mr. {name}/B-PER and {first}/B-PER Lee/I-PER .", "PER"
        else:
            opening, kind = f"We flew to {name}/B-LOC from New/B-LOC York/I-LOC .", "LOC"
        news = [f"{word} was in the news ." for word in (f"{name}/B-{kind}", *topics)]
        made.append(document(opening, *news, f"We {' '.join(rng.sample(COMMON, 3)).lower()} ."))
    return made


def as_conll(documents):
    return "-DOCSTART- O\n\n".join(
        "".join(
            "".join(f"{token} {tag}\n" for token, tag in zip(*both, strict=True)) + "\n"
            for both in zip(each.sentences, each.tags, strict=True)
        )
        for each in documents
    )
