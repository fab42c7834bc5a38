import sys

import pytest


@pytest.mark.parametrize(
    ("name", "absent"), [("g.svg", "pygraphviz"), ("g.PNG", "matplotlib.backends.backend_agg")]
)
def test_a_picture_asks_for_its_extra_before_the_table_is_read(sepset, monkeypatch, name, absent):
    monkeypatch.setitem(sys.modules, absent, None)
    assert "plot extra: pip install" in sepset(f"fit absent.csv --picture {name}").error()
