"""The most probable explanations."""

import functools
import math
import operator
import time

import bayesnet_odds as bo
from bayesnet_odds.analyses.explanations import unobserved_nodes
from bayesnet_odds.engine.planning.cache import PLANS
from tests.benchmarks.cases import suite
from tests.benchmarks.harness import (
    arguments,
    milliseconds,
    print_row,
    race,
    record,
    summary,
    times,
)
from tests.benchmarks.peers import agrum_network, by_position
from tests.shared import CASES


def ours(case, top):
    nodes = unobserved_nodes(case)
    return (
        PLANS.clear,
        lambda: bo.explanations(case, nodes, top=top).explanations[0].log10_posterior,
    )


def agrum(case):
    import pyagrum as gum

    model, findings = agrum_network(case.network), by_position(case)[2]

    def run():
        engine = gum.LazyPropagation(model)
        engine.setEvidence(findings)
        return engine.mpeLog2Posterior()[1] * math.log10(2)

    return run


def by_elimination(case):
    """Check the optimum on pyAgrum's tensors, as its own search fails on some of the networks."""
    import pyagrum as gum

    model, findings = agrum_network(case.network), by_position(case)[2]
    engine = gum.LazyPropagation(model)
    engine.setEvidence(findings)
    tensors = [model.cpt(name) for name in case.network]
    tensors += [
        gum.Tensor.deterministicTensor(model[name], state) for name, state in findings.items()
    ]
    log10 = -math.log10(engine.evidenceProbability())
    for node in gum.JunctionTreeGenerator().eliminationOrder(model):
        name = model.variable(node).name()
        if bucket := [tensor for tensor in tensors if name in tensor.names]:
            tensors = [tensor for tensor in tensors if name not in tensor.names]
            product = functools.reduce(operator.mul, bucket)
            if len(product.names) > 1:
                tensors.append(product.maxOut([name]))
            else:
                log10 += math.log10(product.max())
    return log10


def against_agrum(options):
    print_row(
        "Network", "Nodes", "Best, ms", "Top 5, ms", "pyAgrum, ms", "Ratio", "log10 P", header=True
    )
    ratios = []
    for name, case in suite(options.names, options.seed):
        entries = {"best": (ours, case, 1), "five": (ours, case, 5), "peer": (agrum, case)}
        best, five, peer = race(entries, options.cap).values()
        for other in (five, peer):
            assert other.answer is None or abs(other.answer - best.answer) < 1e-8, name
        assert peer.answer is not None or abs(by_elimination(case) - best.answer) < 1e-8, name
        ratios.append(peer.seconds / best.seconds)
        seconds = [milliseconds(each.seconds) for each in (best, five, peer)]
        print_row(
            name, len(unobserved_nodes(case)), *seconds, times(ratios[-1]), f"{best.answer:.4f}"
        )
    print(f"\nAgainst pyAgrum: {summary(ratios)}.\n")


def noisy_causes():
    print_row("Findings present", "Top 5 of 150 diseases, ms", "Best", "Its posterior", header=True)
    for present in (5, 10, 15, 20):
        case = bo.read_case(CASES / "noisy" / f"positives_{present}.yaml")
        start = time.process_time()
        try:
            best = bo.explanations(case).explanations[0]
        except bo.TooLargeError:
            print_row(present, milliseconds(time.process_time() - start), "refused", "")
            continue
        seconds = time.process_time() - start
        print_row(present, milliseconds(seconds), ", ".join(best.present), f"{best.posterior:.4g}")


def main():
    chosen = arguments(__doc__).parse_args()
    against_agrum(chosen)
    if not chosen.names:
        noisy_causes()


if __name__ == "__main__":
    record(main)
