"""From a table to a network."""

from typing import Any, Unpack

import numpy as np

from bayesnet_odds.analyses.learn.arrows import families_of
from bayesnet_odds.analyses.learn.blanks import with_stand_ins
from bayesnet_odds.analyses.learn.columns import read_sample
from bayesnet_odds.analyses.learn.estimation import best_setting, estimated
from bayesnet_odds.analyses.learn.kinds import with_kind
from bayesnet_odds.analyses.learn.nodes import finding_node, target_node
from bayesnet_odds.analyses.learn.sample import Sample
from bayesnet_odds.formats.tabular.table import DataOptions, warn
from bayesnet_odds.model.network import Network


def learn(data: Any, target: str, *, seed: int = 0, **options: Unpack[DataOptions]) -> Network:
    """Learn a network that tells the classes in one column apart by the other columns.

    The target is a parent of every finding. A column of text becomes a node with a table, and a
    column of numbers a normal or lognormal measurement, or a node with cuts. Arrows join the
    findings that go together within a class, so that they are not counted twice. The numbers are
    shrunk, and moved to predict the class better, as far as cross-validation supports. The result
    is an ordinary network, and nothing is applied on top of it.

    Parameters
    ----------
    data : DataFrame or path
        A frame, or the path of a CSV file, a workbook, or a Parquet file or folder. A blank is
        unobserved, and the rest of its row still counts.
    target : str
        The column that holds each row's class.
    seed : int, default 0
        For the folds, and for what stands in for a blank parent.
    **options
        ``missing``, ``decimal``, ``encoding`` and ``sheet``, which say how to read the data.

    Returns
    -------
    Network
        With `target` as its hypothesis node, whose prior is the share of each class in the data.

    Raises
    ------
    CaseError
        If there is no such target, only one class, a class with one row, or no usable column.

    Warns
    -----
    DataWarning
        For columns that were left out, such as identifiers and constants, for rows with no class,
        and for missing markers.

    See Also
    --------
    cross_validate : The same network, with how well it predicts.
    fit : The numbers of a network whose nodes and arrows are known.

    References
    ----------
    - Friedman, N., Geiger, D. and Goldszmidt, M. (1997). Bayesian network classifiers. *Machine
      Learning*, 29, 131-163.
    - Bouchard, G. and Triggs, B. (2004). The trade-off between generative and discriminative
      classifiers. *Proceedings of COMPSTAT 2004*.

    Examples
    --------
    A second thermometer mostly repeats the first, so one becomes a parent of the other.

    >>> import bayesnet_odds as bo
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> ill = rng.random(200) < 0.4
    >>> ear = rng.normal(37 + ill, 0.5)
    >>> table = pd.DataFrame({"Ill": ill, "Ear": ear, "Mouth": rng.normal(ear, 0.1)})
    >>> bo.learn(table, "Ill")["Ear"].parents
    ('Ill', 'Mouth')
    """
    sample, notes = read_sample(data, target, options)
    warn(notes)
    return network_of(sample, seed)


def network_of(sample: Sample, seed: int) -> Network:
    """Make every choice that looks at the target. A column that is constant here gets no node."""
    import scipy.optimize  # noqa: F401  # whose own BLAS must be loaded before it can be limited
    from threadpoolctl import threadpool_limits

    target, rng = sample.target, np.random.default_rng(seed)
    classes, varying = target.codes, [column for column in sample.columns if column.varies]
    with threadpool_limits(1, "blas"):  # as the products are too thin to share out
        columns = [with_kind(column, classes, len(target.states)) for column in varying]
        sample = with_stand_ins(Sample(target, tuple(columns)), rng)
        families = families_of(sample)
        numbers = estimated(sample, families, best_setting(sample, rng))
    findings = [finding_node(target, family, numbers[family.column.name]) for family in families]
    return Network([target_node(target), *findings])
