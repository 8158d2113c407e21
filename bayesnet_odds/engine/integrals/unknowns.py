"""Integrate out the constants that come from counts, by making them variables of a problem.

Such an *unknown* is a Dirichlet row. It is broken into *sticks*: the share of the first state, the
share of the second in what is left, and so on. These are independent, and each is a beta
distribution. A stick becomes a root over the points of its Gauss-Jacobi rule, and a parent of the
variables that use the unknown. Any probability is a polynomial in it, whose degree is at most the
sum of their degrees, so half as many points are exact.
"""

import functools
import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from bayesnet_odds.engine.batch import Key
from bayesnet_odds.engine.contraction.potential import LOGARITHMS, MOST_DYNAMIC_RANGE
from bayesnet_odds.engine.integrals.jacobi import beta_rule, dirichlet_draws
from bayesnet_odds.engine.integrals.lumping import Family, Lumps
from bayesnet_odds.engine.integrals.spikes import spikes
from bayesnet_odds.engine.planning.plan import Plan
from bayesnet_odds.engine.planning.schedule import pruned_plan
from bayesnet_odds.engine.problem import Problem, Subproblem
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.engine.resources.memory import DEFAULT_MEMORY, budget, too_large
from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.model.distributions import Distribution
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.kinds.arguments import DistributionRecipe
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.variables import dynamic_range_of

MOST_DEGREE = 255
"""Past this, the points are placed where the findings need them, as for a parameter."""

MOST_SECONDS = 1.0
"""The estimate for one row past which many unknowns are refused, in the default budget."""

_FEW_COMBINATIONS = 4096  # of all the points, up to which draws would be no faster
_FEW_POINTS = 64  # of one unknown, up to which no lumps are looked for
_MOST_COMPARED = 2**22  # entries of a table with an axis for the states of each unknown
_BYTES_PER_ENTRY, _SECONDS_PER_ENTRY = 48, 2e-8  # of a table, with the copies made to build it
_NARROW = 32  # times the half-width of a spike that fit between it and 0 or 1
_ADVICE = ", or use explain or query, which estimate from draws"


class TooManyUnknownsError(TooLargeError):
    """It is the points of the unknowns that do not fit, so draws of them may."""


class Values(NamedTuple):
    """A constant's numbers, with a first axis for each of some variables, in ascending order."""

    variables: tuple[int, ...]
    numbers: Array

    def along(self, axes: Iterable[int]) -> Array:
        """Return the numbers, ready to broadcast over more variables."""
        sizes = dict(zip(self.variables, self.numbers.shape, strict=False))
        rest = self.numbers.shape[len(self.variables) :]
        return self.numbers.reshape((*[sizes.get(axis, 1) for axis in axes], *rest))


class Stick(NamedTuple):
    """A variable that is Beta(a, b), with one a and b for each version of the problem."""

    name: str
    variable: int
    a: Array
    b: Array


class Unknowns:
    """Takes over the unknowns of a problem, and puts their points or draws into its tables.

    The marginals of the variables in `wanted` will be read, and the derivatives by the tables of
    those in `varied`.

    Attributes
    ----------
    degrees : mapping of str to float
        The degree of each unknown that cannot be replaced by its mean. It is infinite if some row
        is no polynomial in it.
    users : mapping of int to list of str
        The variables that matter and use any of those, with the ones that they use.
    """

    def __init__(
        self, problem: Problem, wanted: Collection[int] = (), varied: Collection[int] = ()
    ) -> None:
        self.problem, self._wanted, self._varied = problem, wanted, varied
        self.parameters = {name: np.asarray(each) for name, each in problem.unknowns.items()}
        problem.unknowns = {}
        self._kept = _ancestors(problem, wanted)
        self._uses = {
            variable: degrees
            for variable, degrees in problem.network.unknown_degrees.items()
            if variable in self._kept and not _is_flat(problem, variable)
        }
        totals = dict.fromkeys(self.parameters, 0.0)
        for degrees in self._uses.values():
            for name, degree in degrees.items():
                if name in totals:
                    totals[name] += degree
        self.degrees = {name: degree for name, degree in totals.items() if degree > 1}
        self.users = {
            variable: names
            for variable, degrees in self._uses.items()
            if (names := [name for name in degrees if name in self.degrees])
        }
        self._at_means = {v: (problem.families[v], problem.tables[v]) for v in self.users}
        has_versions = any(np.ndim(parameters) > 1 for parameters in self.parameters.values())
        self._version = tuple(problem.outputs[:1] if has_versions else ())
        self._sticks: dict[str, list[Stick]] = {}
        self._lumps: dict[str, Key] = {}
        self._shares: dict[int, tuple[Values, Values]] = {}  # of each stick: taken, and left

    @property
    def entries(self) -> int:
        """How many numbers the tables of the `users` take for one value of the unknowns."""
        return sum(self._at_means[first][1].size for first, *_ in self._like_users(self.users))

    def place_rules(self, memory: float | None) -> list[Stick]:
        """Give the sticks their exact rules, and return those that have none."""
        problem, rough = self.problem, []
        for name, degree in self.degrees.items():
            self._sticks[name] = sticks = self._broken(name)
            for stick in sticks:
                problem.sizes[stick.variable] = int(degree) // 2 + 1 if degree <= MOST_DEGREE else 1
            rough += sticks if degree > MOST_DEGREE else []
        self._check_room(self.users, memory)
        for sticks in self._sticks.values():
            for stick in sticks:
                self.set_points(stick, *beta_rule(stick.a, stick.b, problem.sizes[stick.variable]))
        self.place(self.degrees, memory)
        return rough

    def cuts_at_spikes(self, stick: Stick) -> list[float]:
        """Bracket what a formula does too suddenly for a stick's first points to show."""
        cuts, network = [], self.problem.network
        users = [v for v in self.users if self._uses[v].get(stick.name, 0) > MOST_DEGREE]
        for variable, *_ in self._like_users(users):
            node = network.nodes[network.variables[variable].node]
            sticks = [each for name in self.users[variable] for each in self._sticks[name]]
            may_move = (
                len(sticks) > 1 or self._at_means[variable][0] != network.variables[variable].family
            )
            table_at = functools.partial(self._along, stick, variable)
            for place, width in spikes(table_at, has_logs=node.definition.is_measured):
                if may_move and node.is_discrete and _NARROW * width < min(place, 1 - place):
                    raise CaseError(
                        f"a formula of {node.name} changes too suddenly with {stick.name} to be "
                        "averaged over while other numbers vary; make it gentler, or give "
                        f"{stick.name} a plain value",
                        *("nodes", node.name, node.kind),
                    )
                cuts += [place - width, place + width]
        return cuts

    def _along(self, stick: Stick, variable: int, x: Array) -> Array:
        """Return a variable's table at points of one stick, with the others at their means."""
        shares = {}
        for each in self._sticks[stick.name]:
            taken = x if each is stick else np.ravel(each.a / (each.a + each.b))[:1]
            shares[each.variable] = tuple(Values((each.variable,), s) for s in (taken, 1 - taken))
        rows = self._rows(stick.name, shares).numbers
        rows = rows.reshape(-1, len(x), rows.shape[-1])[0]  # in the first version
        value = self.problem.network.unknowns[stick.name].value(rows)
        return _table_at(self.problem, variable, {stick.name: value})

    def check_time(self, memory: float | None) -> None:
        """Refuse points so many that their combinations would take far longer than draws."""
        problem, limit = self.problem, MOST_SECONDS * max(1, budget(memory) / DEFAULT_MEMORY)
        sticks = [stick.variable for sticks in self._sticks.values() for stick in sticks]
        if math.prod(problem.sizes[stick] for stick in sticks) <= _FEW_COMBINATIONS:
            return
        problem = problem.copy()  # with a probe for each marginal, as a bare leaf has no potential
        probes = [problem.add((v,), np.ones((problem.sizes[v], 1))) for v in self._wanted]
        row = Subproblem(problem, problem.all_on(), probes)
        # A quick plan settles most cases. Pruning may still rescue the others.
        if Plan(row).seconds > limit and pruned_plan(row, budget(memory)).seconds > limit:
            raise TooManyUnknownsError(
                f"{_work(self.degrees)} would take too long; "
                f"raise the budget (--memory), which allows more time too{_ADVICE}"
            )

    def set_points(self, stick: Stick, x: Array, rest: Array, logs: Array) -> None:
        """Set a stick's points, their complements and ln of their weights, perhaps by version."""
        axes = (*self._version, stick.variable)
        self.problem.families[stick.variable] = axes[-logs.ndim :]
        if (dynamic_range := -logs.min() / math.log(10)) < MOST_DYNAMIC_RANGE:
            self.problem.put(stick.variable, np.exp(logs), dynamic_range)
        else:
            self.problem.put(stick.variable, logs, LOGARITHMS)
        self._shares[stick.variable] = Values(axes[-x.ndim :], x), Values(axes[-x.ndim :], rest)

    def place(self, names: Collection[str], memory: float | None) -> None:
        """Work out the tables that use some unknowns, at the points of the sticks."""
        users = [v for v, used in self.users.items() if any(name in names for name in used)]
        self._check_room(users, memory)
        needed = {name for variable in users for name in self.users[variable]}
        self._put_tables(users, {name: self._rows(name, self._shares) for name in needed})

    def place_draws(
        self, groups: Iterable[Collection[str]], count: int, rng: np.random.Generator
    ) -> list[int]:
        """Add a variable over `count` draws for each group of unknowns, and return those."""
        values, variables = {}, []
        for names in groups:
            variables.append(self.problem.add((), np.ones(count)))
            self.problem.put(variables[-1], np.full(count, 1 / count), math.log10(count))
            for name in names:
                rows = dirichlet_draws(self.parameters[name], count, rng)
                values[name] = Values((variables[-1],), rows)
        self._put_tables(self.users, values)
        return variables

    def _broken(self, name: str) -> list[Stick]:
        """Lump the states of an unknown, and add a variable for each lump but the last."""
        parameters = self.parameters[name]
        count = parameters.shape[-1]
        points = (min(self.degrees[name], MOST_DEGREE) // 2 + 1) ** min(count - 1, 64)
        is_worthwhile = count > 2 and points > _FEW_POINTS
        lumps = self._alike.of(name, count) if is_worthwhile else np.arange(count)
        is_possible = parameters.reshape(-1, count).any(axis=0)
        lumps = np.where(is_possible, lumps, lumps[is_possible.argmax()])
        self._lumps[name] = lumps = np.unique(lumps, return_inverse=True)[1]
        sums = parameters @ np.eye(lumps.max() + 1)[lumps]
        add = functools.partial(self.problem.add, (), np.ones(1))
        return [
            Stick(name, add(), sums[..., lump], sums[..., lump + 1 :].sum(axis=-1))
            for lump in range(lumps.max())
        ]

    @functools.cached_property
    def _alike(self) -> Lumps:
        families = {variable: self._family(variable) for variable in self._kept}
        return Lumps(self.problem, families, self._wanted)

    def _family(self, variable: int) -> Family:
        """Take each unknown of a table that is linear in them as a parent, over its own states."""
        problem, names = self.problem, self.users.get(variable, [])
        *parents, _ = problem.families[variable]
        is_continuous = problem.tables[variable].shape[-1] == 1  # and may get its table later
        if variable in self._varied or is_continuous:
            return [*parents, *names], None
        if not names:
            return parents, problem.tables[variable]
        counts = [self.parameters[name].shape[-1] for name in names]
        is_linear = all(self._uses[variable][name] == 1 for name in names)
        if not is_linear or math.prod(counts) * problem.tables[variable].size > _MOST_COMPARED:
            return [*parents, *names], None
        labels = dict(enumerate(names, len(problem.sizes)))
        corners = {
            name: Values((axis,), np.eye(count))
            for (axis, name), count in zip(labels.items(), counts, strict=True)
        }
        axes, table = self._table(variable, corners)
        if np.isnan(table).any():
            return [*parents, *names], None
        own = problem.network.variables[variable].family[:-1]
        return [*(labels.get(axis, axis) for axis in axes), *own], table

    def _rows(self, name: str, shares: Mapping[int, tuple[Values, ...]]) -> Values:
        """Return an unknown's row at each combination of the points of its sticks."""
        parameters, lumps, sticks = self.parameters[name], self._lumps[name], self._sticks[name]
        version = self._version if parameters.ndim > 1 else ()
        axes = (*version, *[stick.variable for stick in sticks])
        masses, left = [], np.ones([1] * len(axes))
        for taken, rest in (shares[stick.variable] for stick in sticks):
            masses.append(left * taken.along(axes))
            left = left * rest.along(axes)
        by_lump = np.stack(np.broadcast_arrays(*masses, left), axis=-1)
        within_lump = parameters / (parameters @ (lumps[:, None] == lumps))
        return Values(axes, by_lump[..., lumps] * Values(version, within_lump).along(axes))

    def _check_room(self, users: Collection[int], memory: float | None) -> None:
        entries, names = 0, {}
        for variable, *_ in self._like_users(users):
            names.update(dict.fromkeys(self.users[variable]))
            sticks = [s.variable for name in self.users[variable] for s in self._sticks[name]]
            points = math.prod(self.problem.sizes[stick] for stick in sticks)
            entries += points * self._at_means[variable][1].size
        if (need := min(_BYTES_PER_ENTRY * entries, 10**300)) > budget(memory):
            message = too_large(budget(memory), need, _work(names), _ADVICE).message
            raise TooManyUnknownsError(message, estimate=need)

    def _like_users(self, users: Iterable[int]) -> Iterable[list[int]]:
        """Group the variables that have the same table, as the instances of a template do."""
        groups: dict[tuple[int, int], list[int]] = {}
        for variable in users:
            recipe = self.problem.network.variables[variable].recipe
            groups.setdefault((id(recipe), id(self._at_means[variable][1])), []).append(variable)
        return groups.values()

    def _put_tables(self, users: Iterable[int], values: Mapping[str, Values]) -> None:
        problem, network = self.problem, self.problem.network
        for group in self._like_users(users):
            first, names = group[0], self.users[group[0]]
            axes, table = self._table(first, {name: values[name] for name in names})
            spend(_SECONDS_PER_ENTRY * table.size)
            node = network.nodes[network.variables[first].node]
            if (is_invalid := np.isnan(table)).any():
                if self._at_means[first][0] == network.variables[first].family:
                    raise CaseError(
                        f"a formula of {node.name} is out of range for some values of "
                        f"{listing(names)}; bound it with min or max",
                        *("nodes", node.name, node.kind),
                    )
                table[is_invalid.reshape(len(table), -1).any(axis=1)] = 0  # in those versions
            if node.definition.is_measured:
                dynamic_range = LOGARITHMS
            else:
                dynamic_range = dynamic_range_of(table) if table.any() else 0.0
            for variable in group:
                problem.families[variable] = (*axes, *network.variables[variable].family)
                problem.put(variable, table, dynamic_range)

    def _table(self, variable: int, values: Mapping[str, Values]) -> tuple[tuple[int, ...], Array]:
        """Return all that some values vary with, and a variable's table with those axes first."""
        problem, (family, at_means) = self.problem, self._at_means[variable]
        own = problem.network.variables[variable].family
        version = family[: len(family) - len(own)]
        axes = sorted({*version, *[v for each in values.values() for v in each.variables]})
        numbers = {
            name: Values(version, versions).along(axes)
            for name, versions in (problem.constants.items() if version else ())
        }
        for name, rows in values.items():
            numbers[name] = problem.network.unknowns[name].value(rows.along(axes))
        table = _table_at(problem, variable, numbers)
        if version:  # which may have edited the rows that use no unknown
            varies = np.ptp(table, tuple(range(1, len(axes))), keepdims=True).any(axis=-1)
            table = np.where(varies[..., None], table, Values(version, at_means).along(axes))
        return tuple(axes), table if axes else table[0]


def _work(names: Iterable[str]) -> str:
    return f"averaging exactly over the counts of {listing(list(names), most=3)}"


def _table_at(problem: Problem, position: int, values: Mapping[str, Array]) -> Array:
    """Return a table at some values of constants or, of a measurement, ln of its densities."""
    network = problem.network
    variable = network.variables[position]
    if not isinstance(variable.recipe, DistributionRecipe):
        return network.table_at(position, values)
    node = network.nodes[position]
    if problem.dynamic_ranges[position] != LOGARITHMS:  # as it is for a plain reading
        raise CaseError(
            f"{node.name} names {listing(list(network.unknown_degrees[position]))}, whose counts "
            "cannot be averaged over in a prior, or beside a parameter or another measurement; "
            "give that constant a fixed value, or make it a parameter node",
            *("nodes", node.name, node.kind),
        )
    readings, lines = problem.measured[position], []
    for row, (arguments, _) in zip(node.rows, variable.recipe.arguments_at(values), strict=True):
        logs = Distribution(row.name, tuple([a[..., None] for a in arguments])).log_density(
            readings
        )
        lines.append(np.concatenate([np.zeros_like(logs[..., :1]), logs], axis=-1))
    return np.stack(lines, axis=-2)[..., variable.owners, :]


def _is_flat(problem: Problem, variable: int) -> bool:
    """Tell whether a root's own table has been set aside for a uniform one."""
    if problem.families[variable] != (variable,) or problem.dynamic_ranges[variable] == LOGARITHMS:
        return False
    return problem.tables[variable] is not problem.network.variables[variable].table


def _ancestors(problem: Problem, wanted: Iterable[int]) -> set[int]:
    """Return the variables that the findings, the outputs and the wanted ones depend on."""
    found = [*problem.outputs, *problem.conditions, *wanted]
    found += [observation.variable for observation in problem.observations]
    seen, linked = set(found), problem.network.linked_measurements
    for variable in found:  # grows as it goes
        parents = {*problem.families[variable], *linked.get(variable, ())} - seen
        seen |= parents
        found += parents
    return seen
