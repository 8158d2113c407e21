"""Check a total against pgmpy, a second engine, in a process with caps on time and memory."""

import json
import math
import pickle
import subprocess
import sys
from typing import Literal, NamedTuple

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.errors import CaseError
from bayesnet_odds.inference.arguments import has_parameters
from bayesnet_odds.model.numbers import NOISE

PGMPY_SECONDS = 120.0
_UNDERFLOW = -280


class Verification(NamedTuple):
    """What pgmpy made of a case: the result of `verify`.

    Attributes
    ----------
    outcome : {"agrees", "disagrees", "no answer"}
        There is no answer if pgmpy fails, takes too long, or cannot express the case.
    weight : float or None
        pgmpy's total weight, if it has one.
    message : str
        The outcome as a sentence.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> bias = bo.Node("Bias", parents="Bent", parameter={"Bent=yes": "beta(1, 1)", "else": 0.5})
    >>> heads = bo.Node("Heads", parents="Bias", measurement="binomial(250, Bias)")
    >>> network = bo.Network([bo.Node("Bent"), bias, heads])
    >>> case = bo.Case(network, "Bent=yes", evidence={"Heads": 140})
    >>> bo.verify(bo.decompose(case)).message
    'pgmpy could not answer: it cannot integrate a parameter.'
    """

    outcome: Literal["agrees", "disagrees", "no answer"]
    weight: float | None
    message: str


def verify(result: Decomposition, *, seconds: float = PGMPY_SECONDS) -> Verification:
    """Recompute a result's total weight with pgmpy, and compare.

    pgmpy shares no arithmetic with this package. Its weight is the change in the log odds of h1 to
    h2 between two ordinary posterior queries, one before the evidence and one after. The two
    agree if they are within 1e-9 or, for an estimate, four standard errors.

    Parameters
    ----------
    result : Decomposition
        What `decompose` returned.
    seconds : float, default 120
        How long pgmpy may take, in a process of its own.

    Returns
    -------
    Verification
        Whether pgmpy agrees, disagrees or has no answer.

    References
    ----------
    - Ankan, A. and Textor, J. (2024). pgmpy: a Python toolkit for Bayesian networks. *Journal of
      Machine Learning Research* 25.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> test = bo.Node("Test", parents="User", table={"User=yes": 0.99, "else": 0.01})
    >>> network = bo.Network([bo.Node("User", table=0.005), test])
    >>> case = bo.Case(network, "User=yes", evidence={"Test": "yes"})
    >>> bo.verify(bo.decompose(case)).message
    'pgmpy agrees: the total weight is 1.995635195.'
    """
    if not isinstance(result, Decomposition):
        raise CaseError("only a decomposition can be verified; pass decompose(case)")
    reply = _ask_pgmpy(result, seconds)
    ours = result.weight
    if isinstance(reply, float):
        if reply == ours or abs(reply - ours) <= NOISE + 4 * result.standard_error:
            return Verification("agrees", reply, f"pgmpy agrees: the total weight is {reply:.9f}.")
        # pgmpy multiplies plain doubles, so it loses what is smaller than they can hold.
        likelihoods = (result.log10_likelihood_h1, result.log10_likelihood_h2)
        if not any(-math.inf < likelihood < _UNDERFLOW for likelihood in likelihoods):
            message = f"pgmpy disagrees: its total weight is {reply:.12g} and ours is {ours:.12g}."
            return Verification("disagrees", reply, message)
        reply = "the evidence is too improbable for its arithmetic"
    return Verification("no answer", None, f"pgmpy could not answer: {reply}.")


def _ask_pgmpy(result: Decomposition, seconds: float) -> float | str:
    """Return pgmpy's weight, or the reason that it has none."""
    if has_parameters(result.case.network):
        return "it cannot integrate a parameter"
    if result.case.network.linked_measurements:
        return "its discrete networks cannot hold measurements that depend on each other"
    command = [sys.executable, "-P", "-m", "bayesnet_odds.analyses.verify.second_engine"]
    try:
        done = subprocess.run(
            command, input=pickle.dumps(result.case), capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return f"it took more than {seconds:g} seconds"
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"it stopped ({last_words[:200] or f'status {done.returncode}'})"
    weight = float(json.loads(done.stdout.splitlines()[-1]))
    return "it met a probability of 0, or one too small to hold" if math.isnan(weight) else weight
