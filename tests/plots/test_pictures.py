import io
import subprocess
import sys
import warnings

import matplotlib
import numpy as np
import pytest
from lxml import etree
from PIL import Image

import sepset as sp
from sepset.plots.display import MOST_SHOWN

ASIA = sp.examples.asia()
UNSURE = ASIA.uncertain(30)


def elements(picture, tag):
    svg = picture if isinstance(picture, str) else picture.svg()
    return etree.fromstring(svg.encode()).findall(f".//{{*}}{tag}")


def words(picture):
    return [element.text or "" for element in elements(picture, "text")]


def after(picture, word, count):
    found = words(picture)
    return found[found.index(word) + 1 :][:count]


def numbers(element, *names):
    return [float(element.get(name)) for name in names]


def points(element):
    return np.array([pair.split(",") for pair in element.get("points").split()], float)


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


def lone(states, probs, name="x"):
    return sp.BayesianNetwork(sp.Table(name, states, probs))


def test_a_plain_network_has_an_arrow_into_each_child():
    picture = sp.plots.network(ASIA)
    assert words(picture) == list(ASIA.variables)
    boxes = [box for box in elements(picture, "rect") if box.get("fill") == "none"]

    def touching(point):
        for name, box in zip(ASIA.variables, boxes, strict=True):
            x, y, width, height = numbers(box, "x", "y", "width", "height")
            if x - 0.2 < point[0] < x + width + 0.2 and y - 0.2 < point[1] < y + height + 0.2:
                yield name

    lines = list(map(points, elements(picture, "polyline")))
    ends = zip(lines[::2], lines[1::2], strict=True)
    assert [(*touching(line[0]), *touching(head[0])) for line, head in ends] == [*ASIA.graph.edges]


def test_a_markov_network_has_no_arrows():
    picture = sp.plots.network(sp.examples.misconception(), {})
    assert [line.get("fill") for line in elements(picture, "polyline")] == ["none"] * 4
    assert after(picture, "A", 2) == ["a0", "0.819"]  # Koller and Friedman, figure 4.2.


def test_beliefs_are_given_the_findings_which_are_marked():
    picture = sp.plots.network(sp.examples.student(), {"Grade": "C", "SAT": "good", "Letter": None})
    assert after(picture, "Intelligence", 4) == ["low", "0.422", "high", "0.578"]
    assert after(picture, "Grade", 7) == ["given", "A", "0", "B", "0", "C", "1"]
    assert words(picture).count("given") == 2


def test_soft_findings_and_interventions_look_different():
    picture = sp.plots.network(ASIA, {"xray": {"yes", "no"}}, do={"either": "yes"})
    assert after(picture, "xray", 3) == ["soft", "yes", "0.980"]
    assert after(picture, "either", 1) == ["forced"]
    assert after(picture, "lung", 2) == ["yes", "0.055"]
    assert picture.svg().count("dasharray") == 2


def test_bars_and_whiskers_are_to_scale():
    belief = UNSURE.query("lung", {"xray": "yes"})
    picture = sp.plots.belief(belief, level=0.8)
    track, bar = elements(picture, "rect")[3:5]
    start, length = numbers(track, "x", "width")
    assert float(bar.get("width")) / length == pytest.approx(belief["yes"], abs=1e-3)
    whisker = (points(elements(picture, "polyline")[0])[[0, -1], 0] - start) / length
    low, high = belief.credible_interval(0.8)["yes"]
    assert whisker == pytest.approx([low, high], abs=1e-3)
    assert after(picture, "yes", 2)[1] == f"{low:.3f} to {high:.3f}"
    assert "80% credible" in words(picture)[-1]
    assert not elements(sp.plots.belief(belief, level=None), "polyline")


def test_a_wide_variable_shows_its_top_states_in_order_and_sums_the_rest():
    belief = lone(list("abcde"), [0.2, 0.05, 0.1, 0.5, 0.15]).query("x")
    assert words(sp.plots.belief(belief, top=2)) == [
        *("x", "a", "0.200", "d", "0.500", "(3 others)", "0.300")
    ]
    assert words(sp.plots.belief(belief, top=4))[1::2] == list("abcde")


def test_only_certainties_show_as_0_or_1():
    belief = lone(list("abcd"), [1, 1e-300, 3e-20, 0]).query("x")
    assert words(sp.plots.belief(belief))[2::2] == [">0.999", "1.0e-300", "3.0e-20", "0"]
    assert words(sp.plots.belief(belief, top=1))[2::2] == [">0.999", "3.0e-20"]


def test_joint_beliefs_and_marginals():
    joint = sp.plots.belief(ASIA.query(["smoke", "lung"]))
    assert after(joint, "yes, no", 3) == ["0.450", "no, yes", "0.0050"]
    assert words(sp.plots.belief(ASIA.marginals()))[::5] == list(ASIA.variables)


def test_a_differential_is_ranked():
    one = sp.diagnose(lone(list("abc"), [0.2, 0.1, 0.7]), "x")
    assert words(sp.plots.belief(one)) == ["x", "c", "0.700", "a", "0.200", "b", "0.100"]
    faults = dict.fromkeys(["tub", "lung", "bronc"], "yes")
    several = sp.plots.belief(sp.diagnose(ASIA, faults), top=1)
    assert words(several)[1:] == ["bronc", "0.450", "(2 others, the likeliest)", "0.055"]
    assert len(elements(sp.plots.belief(sp.diagnose(UNSURE, faults)), "polyline")) == 3


def test_a_mixed_posterior(line):
    given = {"x": 2.5, "w": 0, "kind": "rare", "unused": 1}
    belief = line.query("y", given)
    picture = sp.plots.network(line, given)
    assert after(picture, "x", 3) == ["given", "value", "2.5"]
    shown = list(map(float, after(picture, "y", 4)[1::2]))
    assert shown == pytest.approx([belief.mean, belief.sd], abs=0.005)
    assert after(sp.plots.network(line), "x", 1) == ["input"]
    alone = sp.plots.belief(belief)
    for label, ends in [
        ("90% of outcomes", belief.prediction_interval()),
        ("90% for the mean", belief.credible_interval()),
    ]:
        shown = list(map(float, after(alone, label, 1)[0].split(" to ")))
        assert shown == pytest.approx(ends, abs=0.005)
    heights = [float(box.get("height")) for box in elements(alone, "rect")[3:-1]]
    assert 15 < np.average(range(40), weights=heights) < 24
    assert words(line.marginals(given)._repr_svg_())[:2] == ["y", "mean"]


def test_an_array_input_shows_its_entries():
    network = sp.BayesianNetwork(sp.Input("x", shape=2), sp.LinearGaussian("y", intercept=1, sd=1))
    assert after(sp.plots.network(network, {"x": [1, 2.5]}), "value", 1) == ["1, 2.5"]
    by_column = sp.plots.network(network, {"x[0]": 1, "x[1]": 2.5})
    assert after(by_column, "given", 4) == ["x[0]", "1", "x[1]", "2.5"]


def test_a_mean_far_from_zero_keeps_its_digits():
    network = sp.BayesianNetwork(sp.LinearGaussian("t", intercept=1e9 + 0.25, sd=0.5))
    assert words(network.query("t")._repr_svg_()) == ["t", "mean", "1000000000.25", "sd", "0.5"]


def test_names_stay_text():
    name, long = '<a href="x">&$\\frac$', "start " + "m" * 10_000 + " end"
    picture = sp.plots.network(lone(["\0\u202e\ud800", "Ωж", long], [0.2, 0.3, 0.5], name), {})
    assert words(picture)[:4] == [name, r"\x00\u202e\ud800", "0.200", "Ωж"]
    assert words(picture)[5].startswith("start")
    assert words(picture)[5].endswith(" end")
    assert [title.text for title in elements(picture, "title")] == [long]
    assert picture.width < 300
    assert pixels(picture.png(1)).shape == (picture.height, picture.width, 3)


def test_a_png_warns_of_letters_that_no_font_has(monkeypatch):
    from matplotlib.font_manager import fontManager

    shipped = [font for font in fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(fontManager, "ttflist", shipped)
    picture = sp.plots.network(lone([0], [1], "病気"))
    assert words(picture) == ["病気"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        picture.png()
    assert "save it as .svg" in str(caught[0].message)


def test_a_png_matches_the_svg_in_any_style_and_leaves_no_figure():
    from matplotlib import pyplot

    picture = sp.plots.belief(ASIA.query("smoke"))
    image = pixels(picture.png(1))
    for box in elements(picture, "rect")[3:5]:
        x, y, width, height = numbers(box, "x", "y", "width", "height")
        colour = image[round(y + height / 2), round(x + 0.9 * width)]
        assert "#" + bytes(colour).hex() == box.get("fill")
    with matplotlib.style.context("dark_background"), matplotlib.rc_context({"text.usetex": True}):
        assert (pixels(picture.png(1)) == image).all()
    assert (image[0, 0] == 255).all()
    assert not pyplot.get_fignums()


def test_stored_positions_are_used_unless_declined():
    network = sp.BayesianNetwork(
        sp.Table("a", [0], [1], about=sp.About(position=(0, 90))),
        sp.Table("b", [0], [[1]], ["a"], about=sp.About(position=(0, 0))),
    )
    for stored in True, False:
        a, b = (
            float(t.get("y")) for t in elements(sp.plots.network(network, stored=stored), "text")
        )
        assert (a > b) == stored


def test_everything_saves_as_a_picture(tmp_path, line):
    fitted = UNSURE.fit(ASIA.sample(20, seed=0))
    answers = ASIA.query("tub"), ASIA.marginals(), sp.diagnose(ASIA, "tub")
    for thing in ASIA, sp.examples.misconception(), fitted, line, *answers:
        thing.save(tmp_path / "x.svg")
        assert (tmp_path / "x.svg").read_text(encoding="utf-8") == thing._repr_svg_()
    ASIA.save(tmp_path / "x.PNG")
    assert (tmp_path / "x.PNG").read_bytes() == sp.plots.network(ASIA).png()


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (path := tmp_path / "x.png").write_text("old")
    with pytest.raises(sp.TooLarge, match=r"save it as \.svg"):
        sp.plots.Picture(1e5, 1e5, "huge", ()).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bad_arguments(tmp_path):
    with pytest.raises(sp.FormatError, match=r"\.svg or \.png"):
        ASIA.query("tub").save(tmp_path / "x.pdf")
    with pytest.raises(sp.FormatError, match="not gzipped"):
        ASIA.save(tmp_path / "x.svg.gz")
    with pytest.raises(sp.FormatError, match="holds no model"):
        sp.load(tmp_path / "x.svg")
    with pytest.raises(sp.DataError, match="did you mean 'xray'"):
        sp.plots.network(ASIA, {"xry": "yes"})
    for draw in sp.plots.network, sp.plots.belief:
        with pytest.raises(sp.DataError, match="not dict"):
            draw({})
    for options in {"level": 90}, {"top": 0}:
        with pytest.raises(sp.DataError, match=next(iter(options))):
            sp.plots.network(ASIA, **options)
    with pytest.raises(sp.DataError, match="scale"):
        sp.plots.network(ASIA).png(0)


def test_a_notebook_runs_no_inference_and_skips_huge_models():
    network = ASIA.uncertain(5)
    assert words(network._repr_svg_()) == list(ASIA.variables)
    assert "_exact" not in vars(network)
    belief = network.query("tub")
    assert words(belief._repr_svg_())[:3] == ["tub", "yes", "0.010"]
    assert "draws" not in vars(belief._doubt)
    huge = sp.BayesianNetwork(*(sp.Table(f"n{i}", [0], [1]) for i in range(MOST_SHOWN + 1)))
    assert huge._repr_svg_() is None
    assert huge.marginals()._repr_svg_() is None


def test_without_the_extra_a_notebook_shows_text_and_saving_says_why(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert ASIA._repr_svg_() is None
    assert "tub" in words(ASIA.query("tub")._repr_svg_())
    with pytest.raises(sp.SepsetError, match="plot extra"):
        ASIA.save(tmp_path / "x.svg")


def test_the_command_draws_a_posterior(tmp_path):
    UNSURE.fit(ASIA.sample(20, seed=0)).save(tmp_path / "fit.sepset")
    command = [sys.executable, "-m", "sepset", "convert", "fit.sepset", "fit.svg"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert words((tmp_path / "fit.svg").read_text(encoding="utf-8")) == list(ASIA.variables)
