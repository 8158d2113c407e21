"""The kinds of node. A new kind is a subclass of `Kind` in a file here, and a line below."""

from bayesnet_odds.model.kinds import equals, likelihood, measurement, noisy, parameter, table
from bayesnet_odds.model.kinds.base import Kind

KINDS: dict[str, type[Kind]] = {
    "table": table.Table,
    "equals": equals.Equals,
    "noisy_or": noisy.NoisyOr,
    "noisy_max": noisy.NoisyMax,
    "likelihood": likelihood.Likelihood,
    "measurement": measurement.Measurement,
    "parameter": parameter.Parameter,
}
"""Each kind under its keyword, which is a key of a node in a file and an argument of `Node`."""
