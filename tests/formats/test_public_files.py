import gzip
import re

import pyagrum
import pytest
from formats.samples import assert_agrum_agrees, assert_same_tables, described

import sepset as sp
from sepset.errors import SepsetError
from sepset.formats import read_evidence, read_model, write_model
from sepset.model.noisy import NoisyMax

REFUSED = {
    "carpo.agrum.bif": "line 495: 'N117' has no probability block",
    "small.agrum.bif": "line 58: the table of 'n6' has 10 numbers but needs 12",
    "dog.agrum.uai": "line 5: the order of the tables' rows is unclear",
    "pedigree1.merlin.uai": "sums to 0.925",
    "simple5.merlin.uai": "evid, line 1: a count of 0 findings",
    "mildewid.unbbayes.net": "line 86: 'U' is a utility node",
    "costoftesting.rnetica.dne": "line 57: 'Test' is a decision node",
    "dibellosamejimaexample.rnetica.dne": "line 52: 'Skill' has no probs",
    "emtask1a.rnetica.dne": "line 38: 'X_Skill2_2' is a disconnected stub",
    "grid.netica.dne": "line 37: 'Nature' has no probs",
    "lagt15.genie.dsc": "line 500: this row repeats the indices",
}


def read_with_evidence(path):
    model = read_model(path)
    evidence = path.with_name(path.name.removesuffix(".gz") + ".evid")
    return model, read_evidence(evidence, model.variables) if evidence.exists() else {}


def test_every_file_loads_or_is_refused_for_its_known_fault(data):
    patterns = [f"formats/*/*.{suffix}" for suffix in ("bif", "net", "dne", "dsc", "uai")]
    patterns.append("uai/**/*.uai.gz")
    refusals = {}
    for path in (path for pattern in patterns for path in data.glob(pattern)):
        try:
            read_with_evidence(path)
        except SepsetError as error:
            refusals[path.name] = str(error)
    assert refusals.keys() == REFUSED.keys()
    for name, cause in REFUSED.items():
        assert cause in refusals[name]


def test_the_networks_agree_with_agrum(data, tmp_path):
    paths = sorted(data.glob("networks/*.bif.gz"))
    assert paths
    for path in paths:
        model, plain = read_model(path), tmp_path / path.stem
        if path.stem == "child.bif":  # aGrUM cannot parse its states, but can parse our copy.
            write_model(model, plain)
        else:
            plain.write_bytes(gzip.decompress(path.read_bytes()))
        assert_agrum_agrees(model, pyagrum.loadBN(str(plain)))


@pytest.mark.parametrize("name", ["asia.agrum", "hailfinder.agrum", "watersprinkler.agrum"])
def test_agrums_files_agree_with_agrum(data, name):
    path = data / "formats" / "bif" / f"{name}.bif"
    assert_agrum_agrees(read_model(path), pyagrum.loadBN(str(path)))


@pytest.mark.parametrize(
    "name",
    [
        "bif/alarm.agrum.bif",
        "bif/asia.bnlearn.bif",
        "bif/child.bnlearn.bif",
        "uai/alarm.agrum.uai",
        "uai/asia.agrum.uai",
        "uai/child.agrum.uai",
    ],
)
def test_a_network_is_the_same_in_every_dialect(data, name):
    path = data / "formats" / name
    reference = read_model(data / "networks" / f"{path.name.split('.')[0]}.bif.gz")
    assert_same_tables(reference, read_model(path), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        *[
            (f"dsc/{n}.causaliq.dsc", f"../networks/{n}.bif.gz")
            for n in ("alarm", "asia", "cancer")
        ],
        ("dsc/pathfinder.causaliq.dsc", "../networks/pathfinder.bif.gz"),
        *[(f"net/{n}.agrum.net", f"../networks/{n}.bif.gz") for n in ("alarm", "asia", "child")],
        ("dne/asia.norsys.dne", "dne/asia.netica.dne"),
        ("dne/alarm.norsys.dne", "bif/alarm.javabayes.bif"),
        ("dne/lagt.export.dne", "dsc/lagt.bnlearn.dsc"),
    ],
)
def test_a_network_is_the_same_in_another_format(data, name, twin):
    ours, theirs = (sp.load(data / "formats" / file) for file in (name, twin))
    assert sorted(ours.variables) == sorted(theirs.variables)
    for variable in ours.variables:
        axes = map(theirs.graph.parents(variable).index, ours.graph.parents(variable))
        assert ours.table(variable) == pytest.approx(
            theirs.table(variable).transpose(*axes, -1), abs=1e-6
        )


def test_the_net_files_agree_with_agrum(data):
    # aGrUM refuses airid's variables of one state, so that file is compared with its twin.
    airid = read_model(data / "formats/net/airid.unbbayes.net")
    assert_same_tables(airid, read_model(data / "formats/dne/airid.netica.dne"), atol=1e-6)
    others = data.glob("formats/net/*")
    unread = (*REFUSED, "airid.unbbayes.net", "example.amidst.net")  # The last is continuous.
    paths = [path for path in others if path.name not in unread]
    assert len(paths) == 14
    for path in paths:
        assert_agrum_agrees(read_model(path), pyagrum.loadBN(str(path)))


@pytest.mark.parametrize(
    "name", ["airid.netica", "asia.netica", "coma.netica", "miniacedpm.rnetica"]
)
def test_our_marginals_are_the_beliefs_that_netica_stored(data, name):
    path = data / "formats" / "dne" / f"{name}.dne"
    marginals = sp.load(path).marginals()
    stored = re.findall(r"(?ms)^node (\w+) (?:(?!^node ).)*?belief = \((.*?)\)", path.read_text())
    assert len(stored) >= len(marginals) - 1
    for variable, belief in stored:
        expected = list(map(float, belief.split(",")))
        assert list(marginals[variable].values()) == pytest.approx(expected, abs=1e-6)


def test_hugins_experience_counts_are_kept_through_netica(data, tmp_path):
    sp.load(data / "formats/net/test2.agrum.net").save(tmp_path / "a.dne")
    counts = sp.load(tmp_path / "a.dne").experience("Cause_3")
    assert counts.tolist() == [11054, 208, 151, 1093, 39, 58, 65, 1]


def test_javabayes_flat_tables_match_the_same_network_in_uai(data, load):
    text = (data / "formats/uai/dog.agrum.uai").read_text() + "# first parent varies fastest"
    assert_same_tables(read_model(data / "formats/bif/dog.javabayes.bif"), load(text, "a.uai"))


def test_carpo_loads_as_noisy_max_once_its_missing_table_is_added(data, load):
    text = (data / "formats/bif/carpo.agrum.bif").read_text()
    model = load(text + "probability ( N117 ) { table 0.5 0.5; }")
    assert sum(isinstance(node, NoisyMax) for node in model.nodes) == text.count("function max")
    assert model.table("N5")[..., 0].ravel() == pytest.approx([0.25, 0.125, 0.125, 0.0625])


@pytest.mark.parametrize("name", ["child", "hepar2", "munin1"])
def test_rounded_networks_round_trip_to_the_bit(data, tmp_path, name):
    model = read_model(data / "networks" / f"{name}.bif.gz")
    write_model(model, tmp_path / "a.bif")
    assert described(read_model(tmp_path / "a.bif")) == described(model)
