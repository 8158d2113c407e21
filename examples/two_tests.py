"""Python: build a network in code, and see why a repeated test counts for less."""

import bayesnet_odds as bo

# Some people carry an antibody that fools the test every time. The numbers are invented.
test = {"Infected=yes": 0.95, "Infected=no, Antibody=yes": 0.9, "else": 0.005}
network = bo.Network(
    [
        bo.Node("Infected", table="1%", role="hypothesis"),
        bo.Node("Antibody", table="2%", label="Cross-reacting antibody"),
        bo.Node("First", parents=["Infected", "Antibody"], table=test, label="First test positive"),
        bo.Node("Repeat", parents=["Infected", "Antibody"], table=test, label="Repeat positive"),
    ]
)
case = bo.Case(network, "Infected=yes", evidence={"First": "yes", "Repeat": "yes"})

result = bo.decompose(case)
print(result)

alone = bo.decompose(case.without("First")).bayes_factor
print(f"\nAlone, the repeat would have a factor of {alone:.1f}.")
print(f"After the first test it has {result.steps[1].bayes_factor:.2f}.")

bo.draw(result, "two_tests.svg")
