"""Edits chosen at random, as someone might make them by clicking about."""

KINDS = ["table", "noisy_or", "noisy_max", "measurement", "likelihood", "equals", "parameter"]
NAMES = ["Zed", "two words", "no", "007", "é😀", "a: b", "it's", "#1", "x.y", "if", "-", "[0-5)"]


def random_edit(workspace, rng):
    """Return the name and arguments of an edit that is likely to be accepted."""
    name = rng.choice(NAMES) + rng.choice(["", str(rng.randrange(99))])
    if workspace.case is None:
        return "add_node", {"name": name, "kind": "table"}
    case = workspace.case
    about, other = rng.choice(case.network.nodes), rng.choice(case.network.nodes)
    node, state = about.name, rng.choice(about.states or ["3"])
    event = f"{node}={state}"
    parent = rng.choice(about.parents or [other.name])
    above = f"{parent}={rng.choice(case.network[parent].states or ['3'])}"
    observed = rng.choice([*case.evidence, *case.given] or [node])
    form = workspace.form(node)
    row = rng.choice(form.grid.rows)
    action = rng.choice(list(case.actions) or ["treat"])
    words = rng.choice([form.label, form.note, *[state.label for state in form.states]])
    edits = [
        ("observe", {"node": node, "value": state}),
        ("observe", {"node": node, "value": "|".join(about.states[:2])}),
        ("clear", {"node": observed}),
        ("set_background", {"node": observed, "on": rng.choice(["yes", "no"])}),
        ("set_hypotheses", {"h1": rng.choice([event, event, ""]), "h2": ""}),
        ("set_prior", {"odds": rng.choice(["1:4", "unknown", ""])}),
        ("move_step", {"name": rng.choice([*case.steps] or [node]), "position": rng.choice("019")}),
        ("add_node", {"name": name, "kind": rng.choice(KINDS[:4])}),
        ("rename_node", {"node": node, "name": name}),
        ("delete_node", {"node": node}),
        ("add_state", {"node": node, "state": name}),
        ("rename_state", {"node": node, "state": state, "name": name}),
        ("delete_state", {"node": node, "state": state}),
        ("add_arrow", {"parent": other.name, "node": node}),
        ("delete_arrow", {"parent": parent, "node": node}),
        ("set_kind", {"node": node, "kind": rng.choice(KINDS)}),
        ("add_constant", {"name": f"rate{rng.randrange(9)}", "value": "5%"}),
        ("add_row", {"node": node, "condition": above}),
        ("split_row", {"node": node, "row": row.heading, "parent": parent}),
        ("accept_table", {"node": node}),
        ("add_action", {"name": name}),
        ("add_action_row", {"name": action, "condition": event}),
        ("set_fields", {"ids": [words.id], "texts": [rng.choice([name, "", "two\nlines, 'q'"])]}),
        ("set_fields", {"ids": [f.id for f in row.fields], "texts": _row(about, row, rng)}),
    ]
    rare = [("clear_all", {}), ("delete_action", {"name": action})]
    return rng.choice(edits * 4 + rare)


def _row(node, row, rng):
    if not node.is_discrete:
        return ["2.5" if node.kind == "likelihood" else f"normal({rng.randrange(9)}, 2)"]
    weights = [rng.randrange(1, 9) for _ in node.states]
    shares = [f"{weight}/{sum(weights)}" for weight in weights]
    if node.kind == "equals":
        return [repr(node.states[0])]
    return shares if len(row.fields) == len(shares) else [f"[{', '.join(shares)}]"]
