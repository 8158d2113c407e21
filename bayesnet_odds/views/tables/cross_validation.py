"""A learned network's cross-validation as a sheet."""

from dataclasses import replace

from bayesnet_odds.analyses.learn.cross_validation import FOLDS, CrossValidation
from bayesnet_odds.model.names import counted
from bayesnet_odds.views.tables.sheet import Sheet, sheet_of
from bayesnet_odds.views.tables.validation import metrics_sheet


@sheet_of.register
def cross_validation_sheet(result: CrossValidation) -> Sheet:
    """What was learned, and then one row for each way of getting the probabilities."""
    _, *findings = result.case.network.nodes
    arrows = sum(len(node.parents) - 1 for node in findings)
    tested = "every row" if result.tested == result.rows else f"{result.tested:,} of the rows"
    heading = [
        f"Learned {result.target} from {counted(result.rows, 'row')}: "
        f"{counted(len(findings), 'finding')}, with {counted(arrows, 'arrow')} among them",
        f"Tested on {tested} by {FOLDS}-fold cross-validation",
    ]
    conclusion = [
        f"A log loss of 0 is perfect, and ignoring the findings gives {result.prior.log_loss:#.3g}."
    ]
    if result.network.log_loss >= result.prior.log_loss:
        conclusion.append("The network does no better than that, so do not rely on its factors.")
    sheet = metrics_sheet(result.network, result.independence)
    return replace(sheet, heading=heading, conclusion=conclusion, notes=result.notes)
