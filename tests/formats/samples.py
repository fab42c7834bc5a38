"""One small network in several dialects, and ways to compare models."""

import re

import numpy as np
import pytest

from sepset.errors import FormatError

# P(Wet | Rain, Hose). No two rows are alike, so any mix-up of axes shows.
WET = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.45, 0.55], [0.99, 0.01]]])

BIF = """\
network unknown {
}
variable Rain {
  type discrete [ 2 ] { yes, no };
}
variable Hose {
  type discrete [ 3 ] { high, low, off };
}
variable Wet {
  type discrete [ 2 ] { dry, wet };
}
probability ( Rain ) {
  table 0.25, 0.75;
}
probability ( Hose ) {
  table 0.2, 0.3, 0.5;
}
probability ( Wet | Rain, Hose ) {
  (yes, high) 0.1, 0.9;
  (no, high) 0.4, 0.6;
  (yes, low) 0.2, 0.8;
  (no, low) 0.45, 0.55;
  (yes, off) 0.3, 0.7;
  (no, off) 0.99, 0.01;
}
"""

JAVABAYES = """\
// Bayesian network
network "Wet grass" { //3 variables
}
variable  "Rain" { //2 values
	type discrete[2] {  "yes"  "no" };
	property "position = (73, 165); {x}" ;
}
variable  "Hose" { type discrete[3] {  "high"  "low"  "off" }; }
variable  "Wet" { /* a "comment;
   over two lines } */ type discrete[2] {  "dry"  "wet" }; }
probability (  "Wet"  "Rain"  "Hose" ) {
	table 0.1 0.2 0.3 0.4 0.45 0.99 // dry
		0.9 0.8 0.7 0.6 0.55 1.0E-2 ;
}
probability (  "Rain" ) { table .25 .75 ; }
probability (  "Hose" ) { table 0.2 0.3 0.5 ; }
"""

DSC = """\
belief network "Wet grass"
node Rain {
  type : discrete [ 2 ] = { "yes", "no" };
  name : "Rain: today";
  position : (10, 20);
}
node Hose { type: discrete[3] = { "high", "low", "off" }; }
node Wet { type : discrete [ 2 ] = { "dry", "wet" }; }
probability ( Rain ) { 0.25, 0.75; }
probability ( Hose ) { 0.2, 0.3, 0.5; }
probability ( Wet | Rain, Hose ) {
  (0, 0) : 0.1, 0.9;
  (1, 0) : 0.4, 0.6;
  (0, 1) : 0.2, 0.8;
  (1, 1) : 0.45, 0.55;
  (0, 2) : 0.3, 0.7;
  (1, 2) : 0.99, 0.01;
}
"""

NET = """\
net { label = "Wet grass"; HR_Desc = "100% {made; up}"; }
node Rain {
  label = "Rain \\"today\\"";
  position = (10 300);
  states = ("yes" "no");
}
node Hose { states = ("high" "low" "off"); position = (50 100); HR_Desc = "One\\ntwo"; }
node Wet { states = ("dry" "wet"); }
potential (Rain) { data = (0.25 0.75); experience = (8); }
potential (Hose) { data = (0.2 0.3 0.5); }
potential (Wet | Rain Hose) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % Rain="yes
          ((0.4 0.6) (0.45 0.55) (0.99 0.01)));
  experience = ((1 2 3) (4 0 -1));
}
"""

MIXED_NET = """\
node Rain { states = ("yes" "no"); }
node Hose { states = ("high" "low" "off"); }
continuous node Sun { label = "Sunshine"; HR_Desc = "Hours"; position = (10 20); }
continuous node Wind { }
continuous node Heat { }
potential (Rain) { data = (0.25 0.75); }
potential (Hose) { data = (0.2 0.3 0.5); }
potential (Sun) { data = normal ( 5, 4 ); }
potential (Wind | Rain) { data = ( normal ( 1, 1 ) normal ( -1, 9 ) ); }
potential (Heat | Wind Rain Sun Hose) {
  data = (( normal ( 1 + 2 * Sun - 3 * Wind, 4 ) normal ( Sun, 1 ) normal ( -.5, 0.25 ) )  % yes
    ( normal ( -Wind, 9 ) normal ( 1e-3 - 2E-2 * Sun + 2.5e+2 * Wind, 0.01 )
      normal ( 7 + 4 * Wind + -5 * Sun, 16 ) ));
}
"""

PGMPY_JSON = """\
{
  "nodes": ["a", "b", "c"],
  "arcs": [["a", "c"], ["b", "c"]],
  "cpds": {
    "a": {"coefficients": {"(Intercept)": [5]}, "variance": [4], "parents": []},
    "b": {"coefficients": {"(Intercept)": [-1]}, "variance": [9], "parents": []},
    "c": {
      "coefficients": {"a": [2], "(Intercept)": [1], "b": [-3]},
      "variance": [0.25],
      "parents": ["b", "a"]
    }
  }
}
"""

DNE = """\
// ~->[DNET-1]->~
bnet Grass {
comment = "Made \\
	up";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node Rain {
	kind = NATURE;
	discrete = TRUE;
	states = (yes, no);
	parents = ();
	probs = (0.25, 0.75);
	numcases = 8;
	title = "Rain\\ntoday";
	visual V1 { center = (10, 20); link 1 { path = ((1, 2), (3, 4)); }; };
	};
node Hose { states = (high, low, off); statetitles = (, "Low, even",); probs = (0.2, 0.3, 0.5); };
node Wet {
	states = (dry, wet);
	parents = (Rain, Hose);
	probs = (((0.1, 0.9), (0.2, 0.8), (0.3, 0.7)),  // yes
		((0.4, 0.6), (0.45, 0.55), (0.99, 0.01)));  // no ;
	numcases = ((1, 2, 3), (4, 0, *));
	};
node TITLE1 { kind = CONSTANT; discrete = FALSE; title = "A caption"; };
};
"""

UAI = """\
BAYES
3
2 3 2
3
1 0
1 1
3 0 1 2

2
 0.25 0.75

3
 0.2 0.3 0.5

12
 0.1 0.9
 0.2 0.8
 0.3 0.7
 0.4 0.6
 0.45 0.55
 0.99 0.01
"""

MARKOV = "MARKOV\n3\n2 3 2\n2\n2 1 0\n0\n\n6\n 1.0 2.0\n 3.0 4.0\n 5.0 0.0\n\n1\n 7.5\n"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def described(model):
    """Everything about a Bayesian network, with the states' types and the numbers' bits."""
    return [
        (node.name, repr(node.states), node.parents, model.table(node.name).tolist())
        for node in model.nodes
    ]


def assert_same_tables(model, other, atol=0.0):
    """Compare by the variables' and states' positions, whatever the order of the parents."""
    for node, twin in zip(model.nodes, other.nodes, strict=True):
        ours = [model.variables.position(parent) for parent in node.parents]
        theirs = [other.variables.position(parent) for parent in twin.parents]
        table = other.table(twin.name).transpose(*map(theirs.index, ours), -1)
        np.testing.assert_allclose(model.table(node.name), table, rtol=0, atol=atol)


def assert_agrum_agrees(model, network):
    """Compare with a pyAgrum network by position. It reads numbers as 32-bit floats."""
    assert network.size() == len(model.nodes)
    for position, node in enumerate(model.nodes):
        cpt = network.cpt(position)
        axes = [network.idFromName(name) for name in reversed(cpt.names)]
        family = map(model.variables.position, (*node.parents, node.name))
        table = cpt.toarray().transpose(*map(axes.index, family))
        table = table / table.sum(axis=-1, keepdims=True)
        np.testing.assert_allclose(model.table(node.name), table, rtol=0, atol=1e-6)


def assert_refused(load, text, name, line, cause):
    with pytest.raises(FormatError, match=rf"{re.escape(name)}, line {line}: .*{cause}"):
        load(text, name)
