"""Small cases on which a careless rule gives a misleading answer."""

import bayesnet_odds as bo


def oil():
    """The true fault is called "none", and a healthy state "yes"."""
    noise = {"Oil=none": 0.99, "else": 0.001}
    nodes = [
        bo.Node("Pump", ["good", "worn", "broken"], table=[0.9, 0.08, 0.02], role="hypothesis"),
        bo.Node("Power", table=0.99, role="hypothesis"),
        bo.Node("Oil", ["full", "low", "none"], table=[0.9, 0.08, 0.02], role="hypothesis"),
        bo.Node("Noise", parents=["Pump", "Oil", "Power"], table=noise),
    ]
    return bo.Case(bo.Network(nodes), evidence={"Noise": "yes"})


def linked():
    """A is against H and B barely for it, until A is known."""
    b = {"H=yes, A=yes": 0.9, "H=no, A=yes": 0.45, "H=yes, A=no": 0.4, "H=no, A=no": 0.55}
    nodes = [
        bo.Node("H", table=0.5, role="hypothesis"),
        bo.Node("A", parents="H", table={"H=yes": 0.2, "else": 0.6}),
        bo.Node("B", parents=["H", "A"], table=b),
    ]
    return bo.Case(bo.Network(nodes), "H=yes", evidence={"A": "yes", "B": "yes"})


def screening(prior=None):
    """A test that is better in men. `prior` is the share of men."""
    test = {"Ill=yes, Male=yes": 0.9, "Ill=yes, Male=no": 0.4, "else": 0.1}
    nodes = [
        bo.Node("Ill", table=0.2),
        bo.Node("Male", table=prior),
        bo.Node("Test", parents=["Ill", "Male"], table=test),
    ]
    return bo.Case(bo.Network(nodes), "Ill=yes", evidence={"Test": "yes", "Male": "yes"})
