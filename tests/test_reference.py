"""docs/reference.md lists the public interface as it is, and the manual's links lead somewhere."""

import dis
import inspect
import re
from collections import Counter
from functools import cache
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import sepset as sp
from sepset.model.continuous import ContinuousNode
from sepset.model.nodes import Node

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
MODULES = [sp, sp.estimators, sp.structure, sp.recipes, sp.plots, sp.examples]

# The types that the page writes without `sp.`, under the modules that hold them.
RETURNED = {
    "diagnosis.explanation": ["Explanation of a diagnosis"],
    "diagnosis.outcomes": ["Outcome of a next test"],
    "diagnosis.sensitivity": ["Flip", "Influence"],
    "diagnosis.zeros": ["Exclusion", "Veto"],
    "estimators": sp.estimators.__all__,
    "estimators.naive.explanation": ["Explanation of a class"],
    "estimators.tagging.results": ["Entities", "Entity", "TaggerScores"],
    "estimators.words.explanation": ["WordExplanation"],
    "graph.equivalence": ["Difference"],
    "inference.exact": ["Cost"],
    "inference.mixed.answerer": ["Scores"],
    "inference.mixed.prediction": ["MixedPrediction"],
    "learning.comparison": ["Rank"],
    "learning.evaluation": ["Calibration"],
    "learning.result": ["Diagnostics", "Estimate"],
    "learning.structure.found": ["Candidate"],
    "learning.structure.independence": ["Outcome of a test of independence"],
    "mixed.network": ["MixedNetwork"],
    "mixed.posterior": ["MixedPosterior"],
    "plates.formula": ["Predictive"],
    "plates.unrolling": ["UnrolledGraph"],
    "structure.strengths": ["Strength"],
    "structure.testing": ["Check"],
}

# Users build these and hand them over. Their members serve the layers below.
INPUTS = (Node, ContinuousNode, sp.About, sp.BDeu, sp.Dirichlet, sp.Factor, sp.Likelihood)
INPUTS += (sp.NormalInverseGamma, sp.structure.Knowledge)
PLUMBING = {"expression", "of", "of_pattern", "warn_unless_converged"}


def type_called(title):
    title = title.replace("`", "")
    if title.startswith("sp."):
        return attrgetter(title.removeprefix("sp."))(sp)
    (module,) = (module for module, titles in RETURNED.items() if title in titles)
    return resolve_name(f"sepset.{module}:{title.split()[0]}")


def entries(page):
    """(owner, name, arguments) for each thing that a table lists. The owner is `sp` or a type."""
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        (kind, *_), _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
        for first, second, *_ in rows:
            if kind == "call":
                owners, cell = [sp], first.replace("`sp.", "`")
            elif kind.startswith("on "):
                owners, cell = map(type_called, kind.removeprefix("on ").split(", ")), first
            elif kind == "shared options":
                options = ", ".join(re.findall("`(.*?)`", first))
                owners, cell = (
                    [sp.MarkovNetwork],
                    re.sub(r"`(\w+)`", rf"`\1(*, {options})`", second),
                )
            else:
                owners, cell = [type_called(first)], second
            for owner in owners:
                for name, arguments in re.findall(r"`([\w.]+)(?:\((.*?)\))?`", cell):
                    yield owner, name, arguments


@cache
def members(kind):
    """The public names that sepset's own classes define, annotate or assign."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("sepset"):
            names |= {*vars(base), *inspect.get_annotations(base)}
            for method in filter(inspect.isfunction, vars(base).values()):
                if method.__name__ != "__sklearn_tags__":  # It assigns to another object.
                    steps = dis.get_instructions(method)
                    names |= {step.argval for step in steps if step.opname == "STORE_ATTR"}
    return {name for name in names if not re.fullmatch(r"_.*|set_\w+_request", name)}


def exported(module):
    if hasattr(module, "__all__"):
        return [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
    functions = inspect.getmembers(module, inspect.isfunction)
    return [name for name, f in functions if f.__module__ == module.__name__ and name[0] != "_"]


def missing(page):
    listed = {(owner, name) for owner, name, _ in entries(page)}
    kinds = {owner for owner, _ in listed} - {sp}
    for module in MODULES:
        for name in exported(module):
            value, path = getattr(module, name), f"{module.__name__}.{name}".removeprefix("sepset.")
            if (sp, path) not in listed and value not in kinds:
                yield f"sp.{path}"
            if inspect.isclass(value) and not issubclass(value, INPUTS):
                kinds.add(value)
    for kind in kinds:
        # The page gives the estimators' settings in their calls, and their `save` once for all.
        shared = {"save", *kind().get_params()} if hasattr(kind, "get_params") else set()
        for name in members(kind) - PLUMBING - shared:
            if not any((base, name) in listed for base in kind.__mro__):
                yield f"{kind.__name__}.{name}"


def wrong_arguments(function, arguments):
    """Those that do not exist, are out of order, or show another default."""
    shown = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    real = {name: p for name, p in inspect.signature(function).parameters.items() if name != "self"}
    for place, (name, parameter) in enumerate(shown.items()):
        true = real.get(name)
        if true is None or parameter.default not in (..., true.default):
            yield name
        elif parameter.kind != parameter.KEYWORD_ONLY:
            in_place = (place, parameter.kind) == (list(real).index(name), true.kind)
            if not in_place:
                yield name


def untrue(page):
    for owner, name, arguments in entries(page):
        try:
            value = attrgetter(name)(owner)
        except AttributeError:
            if arguments or owner is sp or name not in members(owner):
                yield f"{owner.__name__}.{name}"
        else:
            for argument in wrong_arguments(value, arguments) if arguments else ():
                yield f"{owner.__name__}.{name}({argument})"


@cache
def anchors_and_links(page):
    """A Markdown file's anchors, as GitHub spells them, and the targets of its links and images."""
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    anchors, links, repeats = set(), [], Counter()
    for opening, token in pairwise(tokens):
        parts = token.children or []
        links += [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs]
        if opening.type == "heading_open":
            title = "".join(part.content for part in parts).lower()
            anchor = re.sub(r"[^\w -]", "", title).replace(" ", "-")
            anchors.add(f"{anchor}-{repeats[anchor]}" if repeats[anchor] else anchor)
            repeats[anchor] += 1
    return anchors, links


def broken_links(page):
    for link in anchors_and_links(page)[1]:
        scheme, _, path, _, anchor = urlsplit(unquote(link))
        target = (page.parent / path).resolve() if path else page
        if scheme:
            continue
        if not target.exists() or (anchor and anchor not in anchors_and_links(target)[0]):
            yield link


def test_every_public_name_is_on_the_page():
    names = sorted(missing(REFERENCE))
    assert not names, f"add to docs/reference.md, or make private: {', '.join(names)}"


def test_every_name_argument_and_default_on_the_page_is_real():
    assert list(untrue(REFERENCE)) == []


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_name_that_is_left_out_is_noticed():
    page = re.sub(r"`(sp.examples.fever\(\)|tag_many\(X\)|dev_score_)`", "", REFERENCE)
    lost = {"sp.examples.fever", "EntityTagger.tag_many", "ChainCRF.dev_score_"}
    assert set(missing(page)) - set(missing(REFERENCE)) == lost


@pytest.mark.parametrize(
    ("entry", "faults"),
    [
        ("sp.load(path, model=None)", []),
        ("sp.read(path)", ["sepset.read"]),
        ("sp.load(path, *, format=None)", ["sepset.load(format)"]),
        ("sp.load(model=None)", ["sepset.load(model)"]),
        ("sp.BDeu(strength=5)", ["sepset.BDeu(strength)"]),
    ],
)
def test_an_untrue_entry_is_noticed(entry, faults):
    assert list(untrue(f"| call | gives |\n|---|---|\n| `{entry}` | it |\n")) == faults


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    good = "[a](#its-x-y) [b](page.md#its-x-y-1) `[c](code.md)`"
    bad = "[d](#code) [e](gone.md) ![f](gone.png)"
    page.write_text(f"# It's `x` y?\n## Its x y\n```\n# code\n```\n{good} {bad}", encoding="utf-8")
    assert list(broken_links(page)) == ["#code", "gone.md", "gone.png"]
