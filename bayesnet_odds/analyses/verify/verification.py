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
    """What pgmpy made of a case: its total weight if it had one, and the outcome in words."""

    outcome: Literal["agrees", "disagrees", "no answer"]
    weight: float | None
    message: str


def verify(result: Decomposition, *, seconds: float = PGMPY_SECONDS) -> Verification:
    """Recompute a result's total with pgmpy, and compare to 1e-9, or to four standard errors."""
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
