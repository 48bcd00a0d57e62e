"""Read the Bayesian Interchange Format."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NoReturn

import numpy as np

from surebits.network.formats.bif_writer import ORIGINAL, VERSION
from surebits.network.states import listed_states
from surebits.network.tables import CODES, Node, check_sizes
from surebits.schema.calendar import UNITS
from surebits.schema.coders import Bins
from surebits.support.messages import quoted

SUM_TOLERANCE = 0.02  # published tables are rounded, some to two digits

_QUOTED = r'"[^"\n]*"'
_PROPERTY = rf"property\b(?:{_QUOTED}|[^;])*+"  # free text, in which // may be part of a URL
_KEPT = rf"{_QUOTED}|{ORIGINAL}[^\n]*|(?:^|(?<=[{{;]))[ \t]*+(?=property\s){_PROPERTY}"
_COMMENT = re.compile(rf"({_KEPT})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL | re.MULTILINE)
_SKIPPED = re.compile(rf"(?:\s|{_PROPERTY};)*+")
_BLOCK = re.compile(rf'(network|variable|probability)\b((?:{_QUOTED}|[^{{}};"])*+)\{{')
_FAMILY = re.compile(r"\s*\(([^|]+)(?:\|([^|]+))?\)\s*")
_TYPE = re.compile(
    rf"type\s+discrete\s*\[\s*(\d{{1,18}})\s*\]\s*\{{((?:{_QUOTED}|[^{{}}])*+)\}}\s*;"
)
_ORIGINAL = re.compile(rf"{ORIGINAL}([^\n]*)")
_ROW = re.compile(rf"(?:(table|default)\b|\(((?:{_QUOTED}|[^()])*+)\))([^;(){{}}]*);")
_END = re.compile(r"\}\s*;?")


def parse_bif(text: str) -> dict[str, Node]:
    """The nodes of a BIF file. A fault is refused with its line."""
    return _Parser(text).nodes()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        self.position = 0
        self.states: dict[str, dict[str, int]] = {}
        self.names: dict[str, str] = {}  # as they were before the writer made them plain
        self.declared: dict[str, Node] = {}  # as yet without parents or a table
        self.declared_at: dict[str, int] = {}
        self.families: dict[str, tuple[int, list[str], list[re.Match[str]]]] = {}

    def nodes(self) -> dict[str, Node]:
        while self._skip() < len(self.text) or not self.states:
            block = self._take(_BLOCK, "'variable NAME {' or 'probability ( NAME ) {'")
            if block[1] == "variable":
                self._variable(block)
            elif block[1] == "probability":
                self._family(block)
            self._take(_END, "'}'")
        shapes = self._shapes()
        check_sizes(shapes)
        nodes = {}
        for name, node in self.declared.items():
            if (original := self.names[name]) in nodes:
                self._refuse(self.declared_at[name], f"{quoted(original)} is declared twice")
            parents = self.families[name][1]
            # The writer pads a node of one state with a second, which goes again here.
            kept = tuple(slice(len(self.declared[axis].states)) for axis in [*parents, name])
            table = self._table(name, shapes[name])[kept]
            if len(node.states) < shapes[name][-1] and table.min() < 1:
                self._refuse(self.declared_at[name], f"the comment of {quoted(name)} lacks a state")
            given = tuple(self.names[parent] for parent in parents)
            nodes[original] = node._replace(parents=given, table=table)
        return nodes

    def _variable(self, block: re.Match[str]) -> None:
        name = block[2].strip().strip('"')
        if name in self.states:
            self._refuse(block.start(), f"{quoted(name)} is declared twice")
        declared = self._take(_TYPE, f"'type discrete [ N ] {{ STATES }};' for {quoted(name)}")
        size = int(declared[1])
        states = _split(declared[2], single=size == 1)
        if not 0 < size == len(states) == len(set(states)):
            self._refuse(declared.start(), f"{quoted(name)} must list {size} different states")
        self.states[name] = {state: i for i, state in enumerate(states)}
        self.declared_at[name] = block.start()
        self.names[name], self.declared[name] = name, Node(tuple(states))
        for comment in self._repeated(_ORIGINAL):
            try:
                self.names[name], self.declared[name] = _restored(comment[1], size)
            except NotImplementedError:
                self._refuse(comment.start(), "a later surebits wrote this comment; upgrade")
            except (ValueError, TypeError, AttributeError, KeyError, OverflowError):
                self._refuse(
                    comment.start(), f"this comment does not fit {quoted(name)}; delete it"
                )

    def _family(self, block: re.Match[str]) -> None:
        if not (header := _FAMILY.fullmatch(block[2])) or not _split(header[1], single=False):
            self._refuse(block.start(), "expected 'probability ( NAME | PARENTS ) {'")
        # The oldest files write ( child parent parent ), with no bar.
        names = [
            name
            for part in filter(None, header.groups())
            for name in _split(part, single=part.strip() in self.states)
        ]
        if names[0] in self.families:
            self._refuse(block.start(), f"{quoted(names[0])} has a second table")
        if len(set(names)) < len(names):
            self._refuse(block.start(), f"the table of {quoted(names[0])} names a variable twice")
        self.families[names[0]] = block.start(), names[1:], list(self._repeated(_ROW))
        if not self.text.startswith("}", self._skip()):
            self._refuse(
                self.position, f"expected a row of {quoted(names[0])} that ends in ';', or '}}'"
            )

    def _shapes(self) -> Mapping[str, list[int]]:
        for name, (start, parents, _) in self.families.items():
            for stranger in sorted({name, *parents} - self.states.keys()):
                self._refuse(start, f"{quoted(stranger)} is not declared as a variable")
        for name in sorted(self.states.keys() - self.families.keys()):
            self._refuse(self.declared_at[name], f"{quoted(name)} has no probability table")
        return {
            name: [len(self.states[axis]) for axis in [*parents, name]]
            for name, (_, parents, _) in self.families.items()
        }

    def _table(self, name: str, shape: list[int]) -> np.ndarray:
        start, parents, rows = self.families[name]
        table = np.full(shape, np.nan)
        for row in (row for row in rows if row[1] != "default"):
            part = table if row[1] == "table" else table[self._configuration(row, parents)]
            if not np.isnan(part[..., 0]).all():
                self._refuse(row.start(), f"this row of {quoted(name)} is given twice")
            part[...] = self._probabilities(name, row, list(part.shape))
        if defaults := [
            self._probabilities(name, r, shape[-1:]) for r in rows if r[1] == "default"
        ]:
            # Indexing by the mask would spell out each row's place along every axis.
            np.copyto(table, defaults[0], where=np.isnan(table))
        if (absent := np.isnan(table[..., 0])).any():
            first = np.unravel_index(absent.argmax(), absent.shape)
            given = ", ".join(list(self.states[p])[i] for p, i in zip(parents, first, strict=True))
            lacking = f"the row ({quoted(given)[1:-1]})" if parents else "its probabilities"
            self._refuse(start, f"the table of {quoted(name)} lacks {lacking}")
        return table

    def _configuration(self, row: re.Match[str], parents: list[str]) -> tuple[int, ...]:
        states = _split(row[2], single=len(parents) == 1)
        if len(states) != len(parents):
            self._refuse(row.start(), f"expected one state for each of {len(parents)} parents")
        for parent, state in zip(parents, states, strict=True):
            if state not in self.states[parent]:
                self._refuse(row.start(), f"{quoted(parent)} has no state {quoted(state)}")
        return tuple(self.states[p][state] for p, state in zip(parents, states, strict=True))

    def _probabilities(self, name: str, row: re.Match[str], shape: list[int]) -> np.ndarray:
        """In a list for several rows, the node's own state changes slowest."""
        try:
            values = np.array(row[3].replace(",", " ").split(), float)
            values = values.reshape(shape[-1], -1).T.reshape(shape)
        except ValueError:
            self._refuse(row.start(), f"expected {np.prod(shape)} numbers for {quoted(name)}")
        sums = values.sum(-1, keepdims=True)
        error = np.abs(sums - 1).max()
        if not (values.min() >= 0 and error <= SUM_TOLERANCE):
            self._refuse(
                row.start(), f"the probabilities of {quoted(name)} must be 0 or more and sum to 1"
            )
        return values / sums if error > 1e-12 else values  # full-precision values stay exact

    def _skip(self) -> int:
        if skipped := _SKIPPED.match(self.text, self.position):
            self.position = skipped.end()
        return self.position

    def _repeated(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        while found := pattern.match(self.text, self._skip()):
            self.position = found.end()
            yield found

    def _take(self, pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        found = next(self._repeated(pattern), None)
        return found or self._refuse(self.position, f"expected {expected}")

    def _refuse(self, position: int, problem: str) -> NoReturn:
        line = self.text.count("\n", 0, position) + 1
        raise ValueError(f"line {line}: {problem}.")


def _split(text: str, single: bool) -> list[str]:
    """Names in quotes, or between commas, or else between spaces."""
    if '"' in text:
        return [inner or bare for inner, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', text)]
    if single or "," in text:
        return [name.strip() for name in text.split(",") if name.strip()]
    return text.split()


def _restored(comment: str, size: int) -> tuple[str, Node]:
    """What our writer's comment says of a variable with this many states."""
    original = json.loads(comment)
    if original.get("version", 1) > VERSION:
        raise NotImplementedError
    name, states, edges = str(original["name"]), tuple(original["states"]), original.get("edges")
    if edges is not None:
        edges = np.array(edges, original["type"]).reshape(len(states) - (None in states) - 1)
        if len(set(states)) < len(states):  # 0.1.0 labelled durations to the microsecond
            states = listed_states(Bins(edges, None in states))
    if (means := original.get("means")) is not None:
        means = np.array(means, float).reshape(len(edges) + 1)
    if not 0 < len(states) == len(set(states)) or size != max(len(states), 2):
        raise ValueError
    if (read_as := original.get("read_as")) not in (None, CODES, *UNITS):
        raise ValueError
    return name, Node(states, edges=edges, means=means, read_as=read_as)
