"""How strongly does the evidence favour one hypothesis over another, and which findings did it?"""

from bayesnet_odds.analyses.decisive import Decisive, decisive
from bayesnet_odds.analyses.decompose import Decomposition, Step, decompose
from bayesnet_odds.analyses.diagnose import Diagnosis, diagnose
from bayesnet_odds.analyses.fit import fit
from bayesnet_odds.analyses.next_evidence import Outlook, next_evidence
from bayesnet_odds.analyses.occam import Occam, occam
from bayesnet_odds.analyses.query import Posteriors, query
from bayesnet_odds.analyses.rank import Ranking, rank
from bayesnet_odds.analyses.score import score
from bayesnet_odds.analyses.sensitivity import Sensitivity, sensitivity
from bayesnet_odds.analyses.shapley import Shares, shapley
from bayesnet_odds.analyses.uncertainty import Uncertainty, uncertainty
from bayesnet_odds.analyses.validate import Validation, validate
from bayesnet_odds.analyses.verify import Verification, verify
from bayesnet_odds.formats.files import read_case, read_network, write_case, write_network
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.errors import (
    CaseError,
    DataWarning,
    Error,
    FewObservationsWarning,
    ImpossibleEvidenceError,
    LossWarning,
    ModelError,
    RescaledWarning,
    TooLargeError,
)
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import from_pgmpy, to_pgmpy
from bayesnet_odds.views.drawing import draw
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.report import Report, report
from bayesnet_odds.views.waterfall import waterfall

__version__ = "0.1.0"

__all__ = [
    "Case",
    "CaseError",
    "DataWarning",
    "Decisive",
    "Decomposition",
    "Diagnosis",
    "Error",
    "FewObservationsWarning",
    "ImpossibleEvidenceError",
    "LossWarning",
    "ModelError",
    "Network",
    "Node",
    "Occam",
    "Outlook",
    "Picture",
    "Posteriors",
    "Ranking",
    "Report",
    "RescaledWarning",
    "Sensitivity",
    "Shares",
    "Step",
    "TooLargeError",
    "Uncertainty",
    "Validation",
    "Verification",
    "decisive",
    "decompose",
    "diagnose",
    "draw",
    "fit",
    "from_pgmpy",
    "next_evidence",
    "occam",
    "query",
    "rank",
    "read_case",
    "read_network",
    "report",
    "score",
    "sensitivity",
    "shapley",
    "to_pgmpy",
    "uncertainty",
    "validate",
    "verify",
    "waterfall",
    "write_case",
    "write_network",
]
