"""How strongly does the evidence favour one hypothesis over another, and which findings did it?"""

from typing import TYPE_CHECKING

from bayesnet_odds.analyses.audit.analysis import audit
from bayesnet_odds.analyses.audit.mending import mend
from bayesnet_odds.analyses.audit.result import Audit
from bayesnet_odds.analyses.compare.analysis import compare
from bayesnet_odds.analyses.compare.comparison import Comparison
from bayesnet_odds.analyses.decide import Decision, decide
from bayesnet_odds.analyses.decisive import Decisive, decisive
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition, Step
from bayesnet_odds.analyses.diagnose import Diagnosis, diagnose
from bayesnet_odds.analyses.explanations import Explanations, explanations
from bayesnet_odds.analyses.fit.counting import fit
from bayesnet_odds.analyses.fit.likelihood import log_likelihood
from bayesnet_odds.analyses.learn.analysis import learn
from bayesnet_odds.analyses.learn.cross_validation import CrossValidation, cross_validate
from bayesnet_odds.analyses.next_evidence import NextEvidence, next_evidence
from bayesnet_odds.analyses.occam import Occam, occam
from bayesnet_odds.analyses.preassess.analysis import preassess
from bayesnet_odds.analyses.preassess.preassessment import Preassessment
from bayesnet_odds.analyses.query import Posteriors, query
from bayesnet_odds.analyses.rank.analysis import rank
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.analyses.score.analysis import score
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity, sensitivity
from bayesnet_odds.analyses.shapley import Shares, shapley
from bayesnet_odds.analyses.simulate import simulate
from bayesnet_odds.analyses.uncertainty.intervals import Uncertainty, uncertainty
from bayesnet_odds.analyses.validate.analysis import validate
from bayesnet_odds.analyses.validate.validation import RankingValidation, Validation
from bayesnet_odds.analyses.verify.verification import Verification, verify
from bayesnet_odds.errors import (
    CaseError,
    DataWarning,
    Error,
    FewObservationsWarning,
    FitWarning,
    ImpossibleEvidenceError,
    LossWarning,
    ModelError,
    RescaledWarning,
    TooLargeError,
)
from bayesnet_odds.formats.reading import read_case, read_network
from bayesnet_odds.formats.writing import write_case, write_network
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.pgmpy_bridge import from_pgmpy, to_pgmpy
from bayesnet_odds.model.templates.template import Instance, Template
from bayesnet_odds.presentation import draw, report, waterfall
from bayesnet_odds.statements import statement
from bayesnet_odds.version import __version__ as __version__
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.report import Report
from bayesnet_odds.views.statement import Statement

if TYPE_CHECKING:
    from bayesnet_odds.analyses.learn.classifier import Classifier
else:

    def __getattr__(name):
        """Import scikit-learn, which is slow, only for those who use `Classifier`."""
        if name != "Classifier":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from bayesnet_odds.analyses.learn.classifier import Classifier

        return Classifier


__all__ = [
    "Audit",
    "Case",
    "CaseError",
    "Classifier",
    "Comparison",
    "CrossValidation",
    "DataWarning",
    "Decision",
    "Decisive",
    "Decomposition",
    "Diagnosis",
    "Error",
    "Explanations",
    "FewObservationsWarning",
    "FitWarning",
    "ImpossibleEvidenceError",
    "Instance",
    "LossWarning",
    "ModelError",
    "Network",
    "NextEvidence",
    "Node",
    "Occam",
    "Picture",
    "Posteriors",
    "Preassessment",
    "Ranking",
    "RankingValidation",
    "Report",
    "RescaledWarning",
    "Sensitivity",
    "Shares",
    "Statement",
    "Step",
    "Template",
    "TooLargeError",
    "Uncertainty",
    "Validation",
    "Verification",
    "audit",
    "compare",
    "cross_validate",
    "decide",
    "decisive",
    "decompose",
    "diagnose",
    "draw",
    "explanations",
    "fit",
    "from_pgmpy",
    "learn",
    "log_likelihood",
    "mend",
    "next_evidence",
    "occam",
    "preassess",
    "query",
    "rank",
    "read_case",
    "read_network",
    "report",
    "score",
    "sensitivity",
    "shapley",
    "simulate",
    "statement",
    "to_pgmpy",
    "uncertainty",
    "validate",
    "verify",
    "waterfall",
    "write_case",
    "write_network",
]
