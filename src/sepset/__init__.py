"""Fast, exact answers from probabilistic graphical models."""

from sepset import estimators, examples, plots, recipes, structure
from sepset.adopt import from_numpyro, network_from_numpyro
from sepset.diagnosis import Diagnosis, diagnose
from sepset.errors import (
    DataError,
    FormatError,
    ImpossibleEvidence,
    ModelError,
    NotConverged,
    SepsetError,
    TooLarge,
)
from sepset.inference.approximation import Approximation
from sepset.inference.belief import Belief
from sepset.inference.findings import Likelihood
from sepset.inference.mixed.belief import ContinuousBelief
from sepset.inference.prediction import Prediction
from sepset.learn import learn
from sepset.learning.comparison import compare
from sepset.learning.evaluation import Evaluation
from sepset.limits import limits
from sepset.load import from_networkx, from_pgmpy, from_pyagrum, load, load_evidence, save_evidence
from sepset.model.about import About
from sepset.model.continuous import Input, Parameter, Random
from sepset.model.deterministic import Deterministic
from sepset.model.factor import Factor
from sepset.model.gaussian import LinearGaussian
from sepset.model.nodes import Table
from sepset.model.noisy import NoisyMax, NoisyOr
from sepset.model.normal_gamma import NormalInverseGamma
from sepset.model.priors import BDeu, Dirichlet
from sepset.network import BayesianNetwork, MarkovNetwork
from sepset.posterior import Posterior
from sepset.verbs import Network

__all__ = [
    "About",
    "Approximation",
    "BDeu",
    "BayesianNetwork",
    "Belief",
    "ContinuousBelief",
    "DataError",
    "Deterministic",
    "Diagnosis",
    "Dirichlet",
    "Evaluation",
    "Factor",
    "FormatError",
    "ImpossibleEvidence",
    "Input",
    "Likelihood",
    "LinearGaussian",
    "MarkovNetwork",
    "ModelError",
    "Network",
    "NoisyMax",
    "NoisyOr",
    "NormalInverseGamma",
    "NotConverged",
    "Parameter",
    "Posterior",
    "Prediction",
    "Random",
    "SepsetError",
    "Table",
    "TooLarge",
    "compare",
    "diagnose",
    "estimators",
    "examples",
    "from_networkx",
    "from_numpyro",
    "from_pgmpy",
    "from_pyagrum",
    "learn",
    "limits",
    "load",
    "load_evidence",
    "network_from_numpyro",
    "plots",
    "recipes",
    "save_evidence",
    "structure",
]
