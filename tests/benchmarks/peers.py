"""The same chain by other tools. Each returns P(h1) before the findings and after each."""

import numpy as np

import bayesnet_odds as bo


def agrum_network(network):
    """Build through the API, as pyAgrum's BIF reader rounds to single precision."""
    import pyagrum as gum

    model = gum.BayesNet()
    for node in network.nodes:
        model.add(gum.LabelizedVariable(node.name, "", list(node.states)))
    for node in network.nodes:
        for parent in reversed(node.parents):  # its first axis varies fastest
            model.addArc(parent, node.name)
        model.cpt(node.name).fillWith(node.table.ravel().tolist())
    return model


def by_position(case):
    """Return the hypothesis node, its state, and each finding's state, as positions."""
    ((target, state),) = case.h1.fixed.items()
    findings = {node: case.network[node].states.index(s) for node, s in case.evidence.items()}
    return target, case.network[target].states.index(state), findings


def agrum_usual(case, engine_name):
    import pyagrum as gum

    model = agrum_network(case.network)
    target, state, findings = by_position(case)

    def run():
        engine = getattr(gum, engine_name)(model)
        engine.addTarget(target)
        posteriors = [engine.posterior(target)[state]]
        for node, finding in findings.items():
            engine.addEvidence(node, finding)
            posteriors.append(engine.posterior(target)[state])
        return posteriors

    return run


def agrum_subsets(case, engine_name, subsets):
    """Return P(h1) after each of some subsets of the findings."""
    import pyagrum as gum

    model = agrum_network(case.network)
    target, state, findings = by_position(case)

    def run():
        engine = getattr(gum, engine_name)(model)
        engine.addTarget(target)
        posteriors = []
        for subset in subsets:
            engine.setEvidence({node: findings[node] for node in subset})
            posteriors.append(engine.posterior(target)[state])
        return posteriors

    return run


def agrum_rows(case, engine_name, data):
    """Return each finding's weight in the chain, for each row of a frame of categories."""
    import pyagrum as gum

    model = agrum_network(case.network)
    target, state, _ = by_position(case)
    rows = np.column_stack([data[node].cat.codes for node in data]).tolist()

    def run():
        engine = getattr(gum, engine_name)(model)
        engine.addTarget(target)
        prior, chains = engine.posterior(target).tolist(), []
        for row in rows:
            engine.eraseAllEvidence()
            chains.append(chain := [prior])
            for node, finding in zip(data, row, strict=True):
                if finding >= 0:
                    engine.addEvidence(node, finding)
                chain.append(chain[-1] if finding < 0 else engine.posterior(target).tolist())
        chains = np.array(chains)
        return np.diff(np.log10(chains[..., state] / np.delete(chains, state, 2).sum(axis=2)))

    return run


def agrum_compiled(case):
    import pyagrum as gum

    model = agrum_network(case.network)
    target, state, findings = by_position(case)
    sizes = {node: len(case.network[node].states) for node in findings}
    nearly_hard = {
        node: np.where(np.arange(sizes[node]) == finding, 1.0, 1e-200).tolist()
        for node, finding in findings.items()
    }

    def run():
        engine = gum.LazyPropagation(model)
        engine.addTarget(target)
        for node, size in sizes.items():
            engine.addEvidence(node, [1.0] * size)
        posteriors = [engine.posterior(target)[state]]
        for node, likelihood in nearly_hard.items():
            engine.chgEvidence(node, likelihood)
            posteriors.append(engine.posterior(target)[state])
        return posteriors

    return run


def pgmpy_usual(case):
    from pgmpy.inference import VariableElimination

    model = bo.to_pgmpy(case.network)
    target, state, _ = by_position(case)
    findings = list(case.evidence.items())

    def run():
        engine = VariableElimination(model)
        return [
            float(engine.query([target], dict(findings[:k]), show_progress=False).values[state])
            for k in range(len(findings) + 1)
        ]

    return run
