"""How strongly does the evidence favour one hypothesis over another, and which findings did it?"""

from bayesnet_odds.analyses.decompose import Decomposition, Step, decompose
from bayesnet_odds.analyses.query import Posteriors, query
from bayesnet_odds.formats import read_case, read_network, write_case, write_network
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import (
    CaseError,
    Error,
    ImpossibleEvidenceError,
    ModelError,
    RescaledWarning,
    TooLargeError,
)
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import from_pgmpy, to_pgmpy

__version__ = "0.1.0"
