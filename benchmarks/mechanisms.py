"""Tables of numbers, and of numbers and categories, drawn from networks whose arcs are known.

`model` draws the network and `rows` its sample, so a network is the same at every length.
"""

import json
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pandas as pd

from surebits.network import Graph

GAUSSIAN = ("ecoli70", "magic-niab")
NODES = 30


def standard(x):
    return (x - x.mean()) / x.std()


class Simulation:
    """Each mechanism takes the parents and standard noise, and gives a column."""

    def __init__(self, length, model, rows):
        self.length, self.model, self.rows = length, model, rows
        self.columns, self.sizes = {}, {}  # the sizes of the categories

    def slope(self):
        return self.model.uniform(0.4, 1) * self.model.choice([-1, 1])

    def additive(self, parents, noise, shape=None, spread=(0.5, 1)):
        shape = shape or self.columns.__getitem__
        signal = sum(self.slope() * shape(parent) for parent in parents)
        return standard(signal + self.model.uniform(*spread) * noise)

    def skewed(self, child, parents, noise):
        """Linear and Gaussian, until `distorted`."""
        return self.additive(parents, noise)

    def distorted(self, x):
        return [x, np.exp(x), x**3, np.exp(2 * x), 1 / (1 + np.exp(-2 * x))][self.model.integers(5)]

    def nongauss(self, child, parents, noise):
        rows, n = self.rows, self.length
        noises = rows.exponential(size=n), rows.standard_t(4, n), rows.uniform(size=n)
        picked = [*noises, rows.lognormal(0, 0.7, n)][self.model.integers(4)]
        return self.additive(parents, standard(picked))

    def anm(self, child, parents, noise):
        """A sum of curves."""

        def curve(parent):
            x, model = self.columns[parent], self.model
            kind, a, b = model.integers(5), model.uniform(0.8, 2), model.uniform(-1, 1)
            waves = x, np.tanh(a * x + b), np.sin(a * x + 3 * b)
            return standard([*waves, abs(x + b / 2) ** 1.5, np.logaddexp(0, 2 * a * x + b)][kind])

        return self.additive(parents, noise, curve, (0.4, 0.9))

    def mlp(self, child, parents, noise):
        """Interactions, and noise whose size depends on the parents."""
        if not parents:
            return noise
        model, shape = self.model, (len(parents), 6)
        weights = model.uniform(0.5, 1.5, shape) * model.choice([-1, 1], shape)
        inputs = np.column_stack([self.columns[parent] for parent in parents])
        hidden = np.tanh(inputs @ weights + model.normal(size=6))
        signal = standard(hidden @ model.normal(size=6))
        return standard(signal + model.uniform(0.4, 0.9) * noise * np.exp(0.3 * hidden[:, 0]))

    def cg(self, child, parents, noise):
        """Conditional Gaussian: categories set a number's mean, slopes and spread."""
        model, cell, cells = self.model, np.zeros(self.length, int), 1
        numbers = [self.columns[parent] for parent in parents if parent not in self.sizes]
        for parent in filter(self.sizes.__contains__, parents):
            cell = cell * self.sizes[parent] + self.columns[parent]
            cells *= self.sizes[parent]
        if not numbers and model.random() < 0.8:
            self.sizes[child] = model.integers(2, 5)
            table = model.dirichlet([1.0 if parents else 5.0] * self.sizes[child], cells)
            return (table.cumsum(axis=1)[cell, :-1] < self.rows.random((self.length, 1))).sum(1)
        signal = model.normal(size=cells)[cell]
        for x in numbers:
            signal += (self.slope() + 0.3 * model.normal(size=cells) * (cells > 1))[cell] * x
        return standard(signal + model.uniform(0.5, 1, cells)[cell] * noise)

    def logit(self, child, parents, noise):
        """Half the columns are categories, by a softmax of any parents."""
        model, columns, sizes = self.model, self.columns, self.sizes

        def effect(parent):
            x = columns[parent]
            return standard(model.normal(size=sizes[parent]))[x] if parent in sizes else x

        if model.random() >= 0.5:
            return self.additive(parents, noise, effect)
        size = sizes[child] = model.integers(2, 5)
        odds = self.rows.gumbel(size=(self.length, size))
        for parent in parents:
            if parent in sizes:
                odds += 1.2 * model.normal(size=(sizes[parent], size))[columns[parent]]
            else:
                slopes = standard(model.normal(size=size)) * model.uniform(0.5, 1.2)
                odds += np.outer(columns[parent], slopes)
        return odds.argmax(axis=1)

    def random(self, kind, nodes):
        model = self.model
        families = {
            child: sorted(model.choice(child, min(child, model.choice([0, 1, 1, 2, 2, 3])), False))
            for child in range(nodes)
        }
        for child, parents in families.items():
            noise = self.rows.normal(size=self.length)
            self.columns[child] = getattr(self, kind)(child, parents, noise)
        for child, x in self.columns.items():
            if child in self.sizes:
                self.columns[child] = pd.Categorical.from_codes(x, list("abcd"))
            elif kind == "skewed":
                self.columns[child] = self.distorted(x)
        return families

    def gaussian(self, path):
        """From a linear Gaussian network in pgmpy's JSON."""
        nodes = json.loads(path.read_text())["cpds"]
        families = {child: node["parents"] for child, node in nodes.items()}
        for child in TopologicalSorter(families).static_order():
            slopes, (variance,) = nodes[child]["coefficients"], nodes[child]["variance"]
            signal = sum(slopes[parent][0] * self.columns[parent] for parent in families[child])
            self.columns[child] = signal + self.rows.normal(0, variance**0.5, self.length)
        return families


KINDS = (*GAUSSIAN, "skewed", "nongauss", "anm", "mlp", "cg", "logit")


def simulated(folder, kind, length, seed, nodes=NODES):
    """A frame and its true graph. Columns are shuffled and renamed, to hide the true order."""
    model, rows = map(np.random.default_rng, ([seed, *kind.encode()], [seed, length, 7]))
    simulation = Simulation(length, model, rows)
    if kind in GAUSSIAN:
        families = simulation.gaussian(Path(folder) / f"{kind}.json")
    else:
        families = simulation.random(kind, nodes)
    keys = list(simulation.columns)
    names = {keys[old]: f"v{new:03}" for new, old in enumerate(model.permutation(len(keys)))}
    frame = pd.DataFrame({new: simulation.columns[old] for old, new in names.items()})
    arcs = [(names[parent], names[child]) for child in families for parent in families[child]]
    return frame, Graph(names.values(), arcs)
