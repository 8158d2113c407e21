"""Each form of the language, as it is written and as its law. `m` is a `Mixture`."""

import math

from tests.crossing.mixture import GRADES, YES_NO, beta_points, normal


def table(m, source):
    m.add_finding("Plain", source, label="A plain table", cost=2)


def sample_size(m, source):
    m.add_finding("Sampled", source, sample_size=30)


def noisy_or(m, source, name="Noisy", leak=0.1):
    p, q = m.numbers(2)

    def chance(w):
        return 1 - (1 - w.get(leak, leak)) * (1 - p * (w["H"] == "a")) * (
            1 - q * (w[source] == "yes")
        )

    m.add_finding(name, source, chance, noisy_or={"H=a": p, f"{source}=yes": q, "leak": leak})


def counted_noisy_or(m, source):
    noisy_or(m, source, "Leaky", m.rate())


def noisy_max(m, source):
    causes = {"H=a|b": [0.4, 0.4, 0.2], f"{source}=yes": [0.2, 0.1, 0.7], "leak": [0.1, 0.1, 0.8]}

    def law(w):
        active = (w["H"] != "c", w[source] == "yes", True)
        rows = [row for row, is_on in zip(causes.values(), active, strict=True) if is_on]
        at_most_low, none = (math.prod(sum(row[i:]) for row in rows) for i in (1, 2))
        return {"high": 1 - at_most_low, "low": at_most_low - none, "none": none}

    m.add("Worst", law, GRADES, states=GRADES, parents=["H", source], noisy_max=causes)
    m.evidence["Worst"] = m.rng.choice(GRADES)


def equals(m, source):
    def law(w):
        return {str((w["H"] == "a") + (w[source] == "yes")): 1}

    written = {"parents": ["H", source], "equals": f"(H == 'a') + `{source}`"}
    m.add("Total", law, "012", states=[0, 1, 2], **written)
    m.add_yes_no("Hint", lambda w: 0.1 + 0.4 * int(w["Total"]))
    m.nodes["Hint"] = {"parents": ["Total"], "table": "0.1 + 0.4 * Total"}
    m.evidence["Hint"] = m.rng.choice(YES_NO)


def formula(m, source):
    m.constants |= {"slope": {"value": -0.7, "label": "The slope"}, "base": "2 * slope"}

    def chance(w):
        return 1 / (1 + math.exp(-1.4 * (w["H"] == "a") - 0.7 * (w[source] == "yes")))

    written = f"1 / (1 + exp(base * (H == 'a') + slope * `{source}`))"
    m.add_finding("Logistic", source, chance, table=written)


def constant(m, source):
    m.constants["slip"] = "15%"
    rows = {"H=a": "1 - slip", f"H=b|c, {source}=yes": 0.5, "else": "slip"}

    def chance(w):
        return 0.85 if w["H"] == "a" else 0.5 if w[source] == "yes" else 0.15

    m.add_finding("Slipped", source, chance, table=rows)


def counted(m, source):
    rows = {"H=a": 0.8, f"H=b|c, {source}=yes": f"1 - (1 - {m.rate()}) ** 2", "else": "rate"}

    def chance(w):
        return 0.8 if w["H"] == "a" else 1 - (1 - w["rate"]) ** (1 + (w[source] == "yes"))

    m.add_finding("Stray", source, chance, table=rows)


def counted_row(m, source):
    """Two draws from one Dirichlet row follow Pólya's urn."""
    urn, fixed = {"high": 2, "low": 1, "none": 5}, {"high": 0.6, "low": 0.3, "none": 0.1}
    m.constants["study"] = {"counts": {state: count - 1 for state, count in urn.items()}}

    def first(w):
        return fixed if w["H"] == "a" else {s: n / 8 for s, n in urn.items()}

    def second(w):
        return fixed if w["H"] == "a" else {s: (n + (w["Draw1"] == s)) / 9 for s, n in urn.items()}

    for name, law in (("Draw1", first), ("Draw2", second)):
        m.add(name, law, GRADES, states="study", parents=["H"])
        m.nodes[name]["table"] = {"H=a": fixed, "else": "study"}
        m.evidence[name] = m.rng.choice(GRADES)


def template(m, source):
    rows = {"H=a": 0.7, "H=b|c, Near=yes": "stray", "else": 0.2}
    nodes = {"Found": {"parents": ["H", "Near"], "table": rows}}
    m.templates["Item"] = {"constants": {"stray": 0.3}, "nodes": nodes}
    for name, stray in (("Cuff", 0.3), ("Belt", m.rng.choice([0.45, "rate"]))):
        own = {"stray": m.rate() if stray == "rate" else stray} if name == "Belt" else {}
        m.nodes[name] = {"use": "Item", "with": {"Near": source} | own}

        def chance(w, stray=stray):
            return 0.7 if w["H"] == "a" else w.get(stray, stray) if w[source] == "yes" else 0.2

        m.add_yes_no(f"{name}.Found", chance)
        m.evidence[f"{name}.Found"] = m.rng.choice(YES_NO)


def repeat(m, source):
    rows = {"previous.Worn=yes": 0.9, "previous.Worn=no, H=a": 0.5, "else": 0.1}
    heat = {"parents": ["Worn"], "measurement": "normal(2 * Worn, 1)"}
    nodes = {"Worn": {"parents": ["previous.Worn", "H"], "table": rows}, "Heat": heat}
    m.templates["Step"] = {"nodes": nodes}
    m.nodes["Day"] = {"use": "Step", "times": 2, "with": {"previous.Worn": source}}
    for day, before in (("Day1", source), ("Day2", "Day1.Worn")):
        worn, heat = f"{day}.Worn", f"{day}.Heat"
        m.add_yes_no(
            worn, lambda w, b=before: 0.9 if w[b] == "yes" else 0.1 + 0.4 * (w["H"] == "a")
        )
        m.add_reading(heat, 1.3, lambda w, x, worn=worn: normal(x, 2 * (w[worn] == "yes"), 1))
        del m.nodes[heat]


def cuts(m, source):
    m.add_graded("Band", source, cuts=[40, 65])
    m.cuts["Band"], m.evidence["Band"] = (40, 65), m.rng.choice([12.5, 40.0, 71.0])


def measurement(m, source):
    def density(w, x):
        return normal(x, 2, 1.5) if w["H"] == "a" else normal(x, 0.5 * (w[source] == "yes"), 1)

    rows = {"H=a": "normal(2, 1.5)", "else": f"normal(0.5 * `{source}`, 1)"}
    m.add_reading("Level", m.rng.uniform(-1, 3), density, parents=["H", source], measurement=rows)


def count(m, source):
    def density(w, k):
        mean = 4 if w["H"] == "a" else 1.5
        return math.exp(-mean) * mean**k / math.gamma(k + 1)

    rows = {"H=a": "poisson(4)", "else": "poisson(1.5)"}
    m.add_reading("Cells", m.rng.randint(0, 5), density, parents=["H"], measurement=rows)


def counted_measurement(m, source):
    def density(w, k):
        p = 0.7 if w["H"] == "a" else w["rate"]
        return math.comb(2, int(k)) * p**k * (1 - p) ** (2 - k)

    rows = {"H=a": "binomial(2, 0.7)", "else": f"binomial(2, {m.rate()})"}
    m.add_reading("Hits", m.rng.randint(0, 2), density, parents=["H"], measurement=rows)


def linked(m, source):
    sizes = {"H=a": "normal(3, 1)", "else": "normal(2, 1)"}
    m.nodes["Size"] = {"parents": ["H"], "measurement": sizes}
    mass = f"lognormal(0.5 * Size - `{source}`, 0.6)"
    m.nodes["Mass"] = {"parents": ["Size", source], "measurement": mass}

    def density(w, seen):
        mean, shift = 2 + (w["H"] == "a"), w[source] == "yes"
        size, sd = (seen["Size"], 0.6) if "Size" in seen else (mean, math.hypot(0.5, 0.6))
        first = normal(size, mean, 1) if "Size" in seen else 1
        if "Mass" not in seen:
            return first
        return first * normal(math.log(seen["Mass"]), 0.5 * size - shift, sd) / seen["Mass"]

    m.densities.append(density)
    m.evidence |= m.rng.choice([{"Mass": 2.5}, {"Mass": 2.5, "Size": 2.8}])


def parameter(m, source):
    m.nodes["Bias"] = {"parents": ["H"], "parameter": {"H=a": "beta(3, 1)", "else": 0.4}}
    points = beta_points(3, 1, 5)
    m.laws["Bias"] = lambda w: points if w["H"] == "a" else {0.4: 1}

    def density(w, k):
        return math.comb(3, int(k)) * w["Bias"] ** k * (1 - w["Bias"]) ** (3 - k)

    for name in ("Heads", "More heads"):
        written = {"parents": ["Bias"], "measurement": "binomial(3, Bias)"}
        m.add_reading(name, m.rng.randint(0, 3), density, **written)


def ratio(m, source):
    def density(w, _):
        return 4 if w["H"] == "a" else 2 if w[source] == "yes" else 0.5

    rows = {"H=a": 4, f"H=b|c, {source}=yes": 2, "else": 0.5}
    m.add_reading("Tip", "yes", density, parents=["H", source], likelihood=rows)


def soft(m, source):
    m.add_finding("Glimpse", source)
    m.evidence["Glimpse"] = {"yes": 0.8, "no": 0.3}


def either_or(m, source):
    m.add_graded("Line", source)
    m.evidence["Line"] = ["high", "low"]


def exclusion(m, source):
    def chance(w):
        return (0.6 if w[source] == "yes" else 0.3) if w["H"] == "a" else 0

    rows = {f"H=a, {source}=yes": 0.6, "H=a": 0.3, "else": 0}
    m.add_finding("Proof", source, chance, table=rows)
    m.evidence["Proof"] = "yes"
    m.sources.remove("Proof")


def counted_prior(m, source):
    m.add_yes_no("Habit", lambda w: w["rate"], table=m.rate())
    m.add_finding("Trace", "Habit")


def blurred(m, source):
    """Make the findings on every kind of discrete node soft or either-or."""
    for name in m.evidence.keys() & m.states.keys() - {"Proof"}:
        states = m.states[name]
        m.evidence[name] = states[1:] if len(states) > 2 else {"yes": 0.2, "no": 0.9}


def unobserved(m, source):
    """Leave one node with no finding, unless it is the only one."""
    if len(m.evidence) > 1:
        del m.evidence[next(iter(m.evidence))]


def inner(m, source):
    """Put the hypothesis on the last yes/no node, whatever its kind."""
    name = m.sources[-1]
    if m.evidence.keys() - {name} and name not in m.given and "groups" not in m.keys:
        m.evidence.pop(name, None)
        m.h1, m.h2 = {name: ["yes"]}, None


def groups(m, source):
    m.add_finding("Grouped", source)
    m.keys["groups"] = {"Both": [next(iter(m.evidence)), "Grouped"][-len(m.evidence) :]}


def given(m, source):
    grouped = m.keys.get("groups", {}).get("Both", ())
    if free := [name for name in m.evidence if name not in ("Proof", *grouped)][1:]:
        name = m.rng.choice(free)
        m.given[name] = m.evidence.pop(name)
    else:
        m.given["G"] = "yes"


def no_prior(m, source):
    del m.nodes["H"]["table"]
    m.h1, m.h2 = {"H": ["a"]}, {"H": ["b"]}


def unknown_odds(m, source):
    m.keys["prior_odds"], m.odds = "unknown", None


def stated_odds(m, source):
    m.keys["prior_odds"], m.odds = "3:2", 1.5


def lumped(m, source):
    m.h1, m.h2 = {"H": ["a", "b"]}, None


def narrow(m, source):
    m.h1, m.h2 = {"H": ["a"], "G": ["yes"]}, {"H": ["c"]}


def overlapping(m, source):
    m.h1, m.h2 = {"H": ["a", "b"]}, {"H": ["b", "c"]}


def roles(m, source):
    for name in "HG":
        m.nodes[name]["role"] = "hypothesis"


def actions(m, source):
    m.constants["harm"] = 30
    wait = "-harm * (H == 'a') - 2 * Spare"
    m.keys["actions"] = {"act": {"H=a": -5, "else": -12}, "wait": wait}


def utility(action, world):
    if action == "act":
        return -5 if world["H"] == "a" else -12
    return -30 * (world["H"] == "a") - 2 * (world["Spare"] == "yes")


def statement(m, source):
    m.keys["statement"] = {"author": "A. N. Other", "h1": "It was so.", "rounding": 3}


def _named(*forms):
    return {form.__name__: form for form in forms}


NODE_FORMS = _named(
    *(table, sample_size, noisy_or, counted_noisy_or, noisy_max, equals, formula, constant),
    *(counted, counted_row, template, repeat, cuts, measurement, count, counted_measurement),
    *(linked, parameter, ratio, counted_prior, soft, either_or, exclusion),
)
CASE_FORMS = _named(
    *(
        blurred,
        unobserved,
        groups,
        given,
        inner,
        lumped,
        narrow,
        overlapping,
        no_prior,
        unknown_odds,
        stated_odds,
    ),
    *(roles, actions, statement),
)
