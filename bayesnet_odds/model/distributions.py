"""The families that measurements and priors may name. They are parsed, never evaluated."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import counted, match, shown

Range = tuple[float, float]
_ANY, _POSITIVE, _UNIT = (-math.inf, math.inf), (math.ulp(0), math.inf), (0.0, 1.0)
_NOT_NEGATIVE = (0.0, math.inf)
_RANGE_WORDS = {_POSITIVE: "above 0", _UNIT: "from 0 to 1", _NOT_NEGATIVE: "0 or more"}


class Family(NamedTuple):
    """A family's arguments with their ranges, and its name and arguments in ``scipy.stats``.

    `peaks` has, for each argument, the rough place and width of the likelihood of that argument,
    from a reading x and the other argument.
    """

    arguments: dict[str, Range]
    scipy_name: str
    scipy_arguments: Callable[..., tuple[Any, ...]]
    support: Range
    peaks: tuple[Callable[[Array, Any], tuple[Any, Any]], ...]
    is_count: bool = False


def _spread(distance: Array) -> tuple[Array, Array]:
    return np.abs(distance), np.abs(distance)


FAMILIES = {
    "normal": Family(
        {"mean": _ANY, "sd": _POSITIVE},
        *("norm", lambda mean, sd: (mean, sd), _ANY),
        (lambda x, sd: (x, sd), lambda x, mean: _spread(x - mean)),
    ),
    "lognormal": Family(
        {"mu": _ANY, "sigma": _POSITIVE},
        *("lognorm", lambda mu, sigma: (sigma, 0, np.exp(mu)), _NOT_NEGATIVE),
        (lambda x, sigma: (np.log(x), sigma), lambda x, mu: _spread(np.log(x) - mu)),
    ),
    "beta": Family(
        {"a": _POSITIVE, "b": _POSITIVE},
        *("beta", lambda a, b: (a, b), _UNIT),
        (
            lambda x, b: (b * x / (1 - x), np.sqrt(b * x) / (1 - x)),
            lambda x, a: (a * (1 - x) / x, np.sqrt(a * (1 - x)) / x),
        ),
    ),
    "gamma": Family(
        {"shape": _POSITIVE, "rate": _POSITIVE},
        *("gamma", lambda shape, rate: (shape, 0, 1 / rate), _NOT_NEGATIVE),
        (lambda x, rate: (x * rate, np.sqrt(x * rate)), lambda x, k: (k / x, np.sqrt(k) / x)),
    ),
    "exponential": Family(
        {"rate": _POSITIVE},
        *("expon", lambda rate: (0, 1 / rate), _NOT_NEGATIVE),
        (lambda x, _: _spread(1 / x),),
    ),
    "uniform": Family(
        {"low": _ANY, "high": _ANY},
        *("uniform", lambda low, high: (low, high - low), _ANY),
        (lambda x, high: (x, high - x), lambda x, low: (x, x - low)),
    ),
    "binomial": Family(
        {"n": _NOT_NEGATIVE, "p": _UNIT},
        *("binom", lambda n, p: (n, p), _NOT_NEGATIVE),
        (lambda x, p: (x, 1), lambda x, n: (x / n, (1 + np.sqrt(x * (1 - x / n))) / n)),
        is_count=True,
    ),
    "poisson": Family(
        {"mean": _NOT_NEGATIVE},
        *("poisson", lambda mean: (mean,), _NOT_NEGATIVE),
        (lambda x, _: (x, 1 + np.sqrt(x)),),
        is_count=True,
    ),
}

_CALL = re.compile(r"\s*([^\W\d][\w -]*?)\s*(?:\((.*)\))?\s*", re.DOTALL)
_IMPROPER = re.compile(
    r"(?i)\b(flat|improper|jeffreys|haldane|inf|infinity)\b|∞"
    r"|(beta|gamma|exponential)\s*\(([^,]*,)?\s*0(\.0*)?\s*[,)]"
)


class Slope(NamedTuple):
    """What a mean gains for each unit of a `parent` measurement or, if `is_log`, of its log."""

    parent: str
    coefficient: float
    is_log: bool

    def __str__(self) -> str:
        term = f"log({self.parent})" if self.is_log else self.parent
        return f" {'-' if self.coefficient < 0 else '+'} {abs(self.coefficient):.12g} * {term}"


class Distribution(NamedTuple):
    """A family with its arguments, of which some may be the name of a parameter.

    With `slopes`, the first argument is the intercept of a mean that is linear in measurements.
    """

    name: str
    arguments: tuple[float | str, ...]
    slopes: tuple[Slope, ...] = ()

    def __str__(self) -> str:
        words = [a if isinstance(a, str) else f"{a:.12g}" for a in self.arguments]
        words[0] = (words[0] + "".join(map(str, self.slopes))).removeprefix("0 + ")
        return f"{self.name}({', '.join(words)})"

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def parameter(self) -> str | None:
        return next((argument for argument in self.arguments if isinstance(argument, str)), None)

    @property
    def support(self) -> Range:
        """Of a distribution that names no parameter."""
        low, high = self.arguments if self.name == "uniform" else self.family.support
        return float(low), float(high)

    def values(self, parameter: ArrayLike) -> list[Array]:
        """Return the arguments, with these values for the parameter."""
        return [np.asarray(parameter if isinstance(a, str) else a) for a in self.arguments]

    def scipy(self, method: str, *at: ArrayLike, parameter: ArrayLike = math.nan) -> Any:
        """Call a method of the distribution in ``scipy.stats``."""
        from scipy import stats

        with np.errstate(all="ignore"):
            arguments = self.family.scipy_arguments(*self.values(parameter))
            return getattr(getattr(stats, self.family.scipy_name), method)(*at, *arguments)

    def log_density(self, x: ArrayLike, parameter: ArrayLike = math.nan) -> Array:
        """Return ln of the density at x or, for a count, of its probability."""
        if self.name == "normal":  # the usual family, without the half second that SciPy needs
            logs = _normal_log_density(x, *self.values(parameter))
        else:
            method = "logpmf" if self.family.is_count else "logpdf"
            logs = self.scipy(method, x, parameter=parameter)
        if self.name == "binomial":  # where it does not underflow, pmf keeps more digits
            plain = self.scipy("pmf", x, parameter=parameter)
            logs = np.where(plain > 1e-290, np.log(np.maximum(plain, 1e-290)), logs)
        return np.where(np.isnan(logs), -np.inf, logs)  # a parameter at the very edge of its range

    def peak(self, x: Array) -> tuple[Array, Array]:
        """Return roughly where and how widely the parameter's likelihood peaks, by reading."""
        place = [isinstance(argument, str) for argument in self.arguments].index(True)
        other = self.arguments[-1 - place]
        with np.errstate(all="ignore"):
            at, width = self.family.peaks[place](x, np.abs(x) if isinstance(other, str) else other)
        return at, np.broadcast_to(np.abs(width), x.shape)

    def check_range(self, low: float, high: float, is_point: bool) -> None:
        """Refuse values of the parameter that this distribution could not take."""
        ends = [(low, high) if isinstance(a, str) else (a, a) for a in self.arguments]
        ranges = self.family.arguments.items()
        for (word, allowed), argument in zip(ranges, self.arguments, strict=True):
            least = 0 if allowed == _POSITIVE and not is_point else allowed[0]
            if isinstance(argument, str) and not least <= low <= high <= allowed[1]:
                raise ModelError(f"the {word} of {self} must be {_RANGE_WORDS[allowed]}")
        room = ends[-1][0] - ends[0][1]
        if self.name == "uniform" and (room <= 0 if is_point else room < 0):
            raise ModelError(f"the low of {self} must be below its high")


def _normal_log_density(x: ArrayLike, mean: Array, sd: Array) -> Array:
    with np.errstate(all="ignore"):  # an sd of 0 or less gives NaN
        z = (np.asarray(x) - mean) / sd
        return np.asarray(-(z**2) / 2 - math.log(math.sqrt(2 * math.pi)) - np.log(sd))


def parse_call(written: object) -> tuple[str, list[str]]:
    """Split ``"normal(7, 1.5)"`` into the name of a family and the text of each argument."""
    call = _CALL.fullmatch(written) if isinstance(written, str) else None
    if not call:
        raise ModelError(
            f"{shown(written)} is not a distribution; write one as in normal(7, 1.5), "
            "and inside { } put it in quotes"
        )
    name, texts = match(call[1], FAMILIES, "a known family", ModelError), split_arguments(call[2])
    if len(texts) != len(FAMILIES[name].arguments):
        raise ModelError(
            f"{shown(written)} has {counted(len(texts), 'argument')}; write {signature(name)}"
        )
    return name, [text.strip() for text in texts]


def signature(name: str) -> str:
    return f"{name}({', '.join(FAMILIES[name].arguments)})"


def split_arguments(text: str | None) -> list[str]:
    """Cut at the commas that are outside all brackets and quotes."""
    texts: list[str] = []
    for piece in text.split(",") if text else ():
        bare = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", texts[-1]) if texts else ""
        if sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}")) or {*bare} & {*"'\"`"}:
            texts[-1] += f",{piece}"
        else:
            texts.append(piece)
    return texts


def check_arguments(distribution: Distribution, written: object) -> None:
    """Refuse numbers that a family cannot take."""
    ranges = distribution.family.arguments.items()
    for number, (word, allowed) in zip(distribution.arguments, ranges, strict=True):
        if isinstance(number, str):
            continue
        if not allowed[0] <= number <= allowed[1] or (word == "n" and not number.is_integer()):
            need = "a whole number, 0 or more" if word == "n" else _RANGE_WORDS[allowed]
            raise ModelError(f"the {word} of {shown(written)} must be {need}; change it")
    if not distribution.parameter and not distribution.support[0] < distribution.support[1]:
        raise ModelError(f"the low of {shown(written)} must be below its high; change them")


def refuse_improper(prior: object) -> None:
    if isinstance(prior, str) and _IMPROPER.search(prior):
        raise ModelError(
            f"{shown(prior)} is an improper prior: it has no total, so the average likelihood "
            "has an arbitrary scale and the Bayes factor is undefined; give a finite range or width"
        )
