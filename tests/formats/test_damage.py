"""No damage to a file gives anything but a model or a FormatError, and limits hold."""

import random
import re
import time

import pytest
from formats import samples, xml_samples

from sepset.errors import FormatError, TooLarge
from sepset.formats.braces import blocks

FIXTURES = {
    "a.bif": samples.BIF,
    "b.bif": samples.JAVABAYES,
    "a.dsc": samples.DSC,
    "a.net": samples.NET,
    "b.net": samples.MIXED_NET,
    "a.json": samples.PGMPY_JSON,
    "a.dne": samples.DNE,
    "a.xml": xml_samples.XMLBIF,
    "b.xml": xml_samples.OLD_XMLBIF,
    "a.xdsl": xml_samples.XDSL,
    "b.xdsl": xml_samples.COMPACT_XDSL,
    "a.uai": samples.UAI,
    "b.uai": samples.MARKOV,
}
NOISE = [*"01.-e\"'/\\*#%@&<>=:,;|(){}[] \n\x00\x1c\xa0\u2028é", "", "nan", "1e999", "9" * 30, '""']


def damaged(text, rng):
    words = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(words) + 1)
        end = start + rng.choice([0, 1, 1, 1, 2, 9, 40, len(words)])
        other = rng.randrange(len(words) + 1)
        words[start:end] = rng.choice(
            [[rng.choice(NOISE)], words[other : other + rng.choice([1, 9])]]
        )
    return "".join(words)


@pytest.mark.parametrize("name", FIXTURES)
def test_a_damaged_file_gives_a_model_or_an_error_that_names_it(load, name):
    text, rng = FIXTURES[name], random.Random(name)
    cut = [text[:end] for end in range(0, len(text), 5)]
    for copy in cut + [damaged(text, rng) for _ in range(700)]:
        try:
            outcome = load(copy, name)
        except FormatError as error:
            outcome = str(error)
        assert name in outcome if isinstance(outcome, str) else outcome.variables


@pytest.mark.parametrize("name", ["a.bif", "a.dsc", "a.net", "a.dne"])
def test_nesting_and_blocks_are_limited(load, monkeypatch, name):
    with pytest.raises(FormatError, match="line 65: blocks are nested over 64 deep"):
        load("a {\n" * 100_000, name)
    monkeypatch.setattr(blocks, "MAX_BLOCKS", 2)
    with pytest.raises(TooLarge, match="over 2 blocks"):
        load(FIXTURES[name], name)


def test_a_small_file_cannot_ask_for_huge_compact_nodes(load):
    states = ", ".join(f"s{i}" for i in range(9000))
    child = f"node B {{ states = ({states}); parents = (A); functable = ({states}); }};"
    text = f"bnet N {{\nnode A {{ states = ({states}); functable = (s0); }};\n{child} }};"
    with pytest.raises(TooLarge, match=r"line 3: with 'B', .* 67,108,864 entries"):
        load(text, "a.dne")
    declared = f"{{ type discrete [9000] {{ {states} }}; }}"
    rows = f"property function max; (a) 1 {'0 ' * 8999};"
    text = f"variable A {{ type discrete [1] {{ a }}; }} variable B {declared}"
    with pytest.raises(TooLarge, match="with 'B'"):
        load(f"{text} probability (A) {{ table 1; }} probability (B | A) {{ {rows} }}")


def numbered(pattern, count, separator=""):
    return separator.join(pattern.format(i) for i in range(count))


def bnet(inside):
    return f"bnet N {{ {inside} }};"


MANY_PARENTS = "A " * 2_000_000
COSTLY = {
    "comments.bif": ("/* " * 200_000, r"this /\* is never closed"),
    "quotes.net": ('"' + '\\"' * 200_000, 'this " is never closed'),
    "parents.bif": (
        f"variable A {{ type discrete [3] {{ a, b, c }}; }} probability (A | {MANY_PARENTS}) "
        "{ default 1, 0, 0; }",
        "has 2000000 parents",
    ),
    "parents.net": (
        f"node A {{ states = (a b c); }} potential (A | {MANY_PARENTS}) {{ data = (1 0 0); }}",
        "has 2000000 parents",
    ),
    "parents.dne": (
        bnet(f"node A {{ states = (a, b, c); parents = ({MANY_PARENTS}); probs = (1, 0, 0); }};"),
        "has 2000000 parents",
    ),
    "classes.dne": (
        bnet(
            f"define node C {{ states = ({numbered('s{}', 40_000, ',')}); }};"
            + numbered("node N{} (C) {{ }};", 20_000)
        ),
        "inherit over 16,777,216 characters",
    ),
    "counts.dne": (
        bnet(numbered("node N{} {{ numstates = 256; functable = #0; }};", 10_000)),
        "over 1,048,576 states that are not listed",
    ),
    "values.dne": (
        bnet(
            f"node A {{ discrete = FALSE; levels = ({numbered('{}', 30_000, ',')});"
            f"functable = ({numbered('{}.5', 30_000, ',')}); }};"
        ),
        "no state '29999.5'",
    ),
}


@pytest.mark.parametrize("name", COSTLY)
def test_repetition_does_not_take_quadratic_time(load, name):
    (text, cause), start = COSTLY[name], time.process_time()
    with pytest.raises(FormatError, match=f"line 1: .*{cause}"):
        load(text, name)
    assert time.process_time() - start < 10
