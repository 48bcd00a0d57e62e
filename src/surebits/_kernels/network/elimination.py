"""Exact inference by bucket elimination (Dechter 1999), planned anew for each row.

A row's known values cut the network into components: tables that share unknown nodes. Each is
summed on its own, so the work follows that row's gaps, and not the whole network's treewidth.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, macro, step

MAX_AXES = 32  # of a factor; each has two states or more, so no budget reaches so many
TINY_BITS = 300  # products are scaled up by so many bits whenever they fall so low
TINY = 2.0**-TINY_BITS


class Tables(NamedTuple):
    """A network with its nodes numbered parents first. Lists by node are cut at their starts."""

    sizes: np.ndarray  # int64[node], its states; a code from there up is unknown
    logs: np.ndarray  # int64[node], in proportion to the logarithm of that
    starts: np.ndarray  # int64[node + 1], in members and strides
    members: np.ndarray  # int64, the axes of a node's table
    strides: np.ndarray  # int64
    user_starts: np.ndarray  # int64[node + 1], in users
    users: np.ndarray  # int64, the nodes whose tables have this one as an axis
    offsets: np.ndarray  # int64[node + 1], in cells
    cells: np.ndarray  # float64, all the tables


class Workspace(NamedTuple):
    """A component's factors are its tables, and then a message from each of its unknown nodes."""

    pending: np.ndarray  # bool[node], whether its table bears on the row and is yet to be used
    slots: np.ndarray  # int64[node], its place in hidden, or -1
    hidden: np.ndarray  # int64[slot], the component's unknown nodes
    tables: np.ndarray  # int64[factor], their nodes
    linked: np.ndarray  # bool[slot · slots + slot]
    loads: np.ndarray  # int64[slot], the logs of its own and its neighbours' sizes, summed
    order: np.ndarray  # int64[turn], the slot that is summed out
    turns: np.ndarray  # int64[slot], the inverse; -1 until it is planned
    heads: np.ndarray  # int64[turn], the first factor in that bucket, or -1
    following: np.ndarray  # int64[factor], the next in its bucket
    widths: np.ndarray  # int64[factor], how many axes it has
    axes: np.ndarray  # int64[factor, axis], slots
    strides: np.ndarray  # int64[factor, axis]
    bases: np.ndarray  # int64[factor], where it starts in the cells or the messages
    bucket: np.ndarray  # int64[entry], factors
    places: np.ndarray  # int64[entry]
    steps: np.ndarray  # int64[1 + axis, entry], along the summed node and the message's axes
    digits: np.ndarray  # int64[axis]
    product: np.ndarray  # float64[state]
    messages: np.ndarray  # float64
    beliefs: np.ndarray  # float64, for each cell of a message: its shift, later its posterior


def new_workspace(nodes: int, states: int, budget: int) -> Workspace:
    """Room for any component whose buckets hold at most `budget` cells in all."""

    def whole(*shape: int) -> np.ndarray:
        return np.empty(shape, np.int64)

    factors = 2 * nodes
    return Workspace(
        np.empty(nodes, bool),
        np.full(nodes, -1, np.int64),
        *(whole(nodes), whole(nodes), np.empty(nodes**2, bool)),
        *(whole(nodes), whole(nodes), whole(nodes), whole(nodes)),
        *(whole(factors), whole(factors), whole(factors, MAX_AXES), whole(factors, MAX_AXES)),
        *(whole(factors), whole(factors), whole(factors), whole(MAX_AXES + 1, factors)),
        whole(MAX_AXES),
        *(np.empty(states), np.empty(budget // 2), np.empty(budget // 2)),
    )


@inplace_kernel
def solve_rows(
    net: Tables,
    work: Workspace,
    codes: np.ndarray,
    wanted: np.ndarray,
    target: int,
    masses: np.ndarray,
    counts: np.ndarray,
    answers: np.ndarray,
) -> None:
    """Sum the components of each row of int32[row, node] that hold a `wanted` node's table.

    A row of `answers` gets log₂ of their product; then the cells of the largest component that
    was skipped for want of room, or 0, and one of its nodes; then the posterior of `target`,
    unless that is -1. With `masses`, the tables' expected counts are added to `counts`.
    """
    for i in range(len(codes)):
        row, answer = codes[i], answers[i]
        _mark_ancestors(net, work, row, target)
        bits, product = 0.0, 1.0
        answer[1] = 0
        for node in range(len(row)):
            if not (wanted[node] and work.pending[node]):
                continue
            tables, slots = _gather(net, work, row, node)
            if slots == 0:
                if len(masses):
                    counts[work.bases[0]] += masses[i]
                cell = net.cells[work.bases[0]]
                if min(product, cell) < TINY:
                    bits, product = bits + np.log2(product) + np.log2(cell), 1.0
                else:
                    product *= cell
                continue
            last = work.slots[target] if target >= 0 else -1
            cost = _plan(net, work, tables, slots, last)
            if cost <= 2 * len(work.messages):
                found = 0.0
                for turn in range(slots):
                    found += _send(net, work, tables, turn)
                bits += found
                if found > -np.inf and last >= 0:
                    total = _total(work.product, net.sizes[target])
                    for state in range(net.sizes[target]):
                        answer[3 + state] = work.product[state] / total
                if found > -np.inf and len(masses):
                    for turn in range(slots - 1, -1, -1):
                        _share(net, work, tables, turn, masses[i], counts)
            elif cost > answer[1]:
                answer[1], answer[2] = cost, work.hidden[work.order[slots - 1]]
            for slot in range(slots):
                work.slots[work.hidden[slot]] = -1
        answer[0] = bits + np.log2(product)


@macro
def _mark_ancestors(net: Tables, work: Workspace, row: np.ndarray, target: int) -> None:
    """The table of a node with nothing known or asked at or below it sums to 1."""
    for node in range(len(row)):
        work.pending[node] = row[node] < net.sizes[node] or node == target
    for node in range(len(row) - 1, -1, -1):
        if work.pending[node]:
            for at in range(net.starts[node], net.starts[node + 1] - 1):
                work.pending[net.members[at]] = True


@macro
def _gather(net: Tables, work: Workspace, row: np.ndarray, first: int) -> tuple[int, int]:
    """List a table's component, with the known values filled in; count its tables and slots."""
    work.tables[0], work.pending[first] = first, False
    factor, tables, slots = 0, 1, 0
    while factor < tables:
        node = work.tables[factor]
        base, width = net.offsets[node], 0
        for at in range(net.starts[node], net.starts[node + 1]):
            member = net.members[at]
            if row[member] < net.sizes[member]:
                base += row[member] * net.strides[at]
                continue
            if work.slots[member] < 0:
                work.slots[member], work.hidden[slots] = slots, member
                slots += 1
                for use in range(net.user_starts[member], net.user_starts[member + 1]):
                    if work.pending[net.users[use]]:
                        work.tables[tables], work.pending[net.users[use]] = net.users[use], False
                        tables += 1
            work.axes[factor, width] = work.slots[member]
            work.strides[factor, width] = net.strides[at]
            width += 1
        work.bases[factor], work.widths[factor] = base, width
        factor += 1
    return tables, slots


@step
def _plan(net: Tables, work: Workspace, tables: int, slots: int, last: int) -> float:
    """Lay out the buckets, always the smallest next, and count their cells."""
    for cell in range(slots * slots):
        work.linked[cell] = False
    for slot in range(slots):
        work.loads[slot], work.turns[slot], work.heads[slot] = 0, -1, -1
    for factor in range(tables):
        _link(net, work, factor, slots)
    cost, used = 0.0, 0
    for turn in range(slots):
        best = last
        for slot in range(slots):
            free = work.turns[slot] < 0 and slot != last
            if free and (best == last or work.loads[slot] < work.loads[best]):
                best = slot
        work.order[turn], work.turns[best] = best, turn
        message, width, cells = tables + turn, 0, 1
        for slot in range(slots):
            if work.turns[slot] < 0 and work.linked[best * slots + slot]:
                if cells >= 2 ** (MAX_AXES - 1):
                    work.order[slots - 1] = best
                    return np.inf
                work.axes[message, width], work.strides[message, width] = slot, cells
                work.loads[slot] -= net.logs[work.hidden[best]]
                width, cells = width + 1, cells * net.sizes[work.hidden[slot]]
        work.bases[message], work.widths[message] = used, width
        _link(net, work, message, slots)
        cost, used = cost + float(cells) * net.sizes[work.hidden[best]], used + cells
    for factor in range(tables + slots - 1):
        turn = slots
        for axis in range(work.widths[factor]):
            turn = min(turn, work.turns[work.axes[factor, axis]])
        work.following[factor], work.heads[turn] = work.heads[turn], factor
    return cost


@inline_step
def _link(net: Tables, work: Workspace, factor: int, slots: int) -> None:
    for one in range(work.widths[factor]):
        for other in range(work.widths[factor]):
            a, b = work.axes[factor, one], work.axes[factor, other]
            if not work.linked[a * slots + b]:
                work.linked[a * slots + b] = True
                work.loads[a] += net.logs[work.hidden[b]]


@step
def _send(net: Tables, work: Workspace, tables: int, turn: int) -> float:
    """Sum a bucket's node out. The message is scaled to a peak of 1; this is log₂ of the scale."""
    entries, cells, states = _open(net, work, tables, turn)
    start, least = work.bases[tables + turn], np.inf
    for cell in range(start, start + cells):
        shift = _multiply(net, work, tables, entries, states)
        work.messages[cell], work.beliefs[cell] = _total(work.product, states), shift
        if work.messages[cell] > 0:
            least = min(least, shift)
        _advance(net, work, tables + turn, entries)
    peak = 0.0
    for cell in range(start, start + cells):
        if work.beliefs[cell] > least:
            work.messages[cell] *= math.exp(math.log(2) * (least - work.beliefs[cell]))
        peak, work.beliefs[cell] = max(peak, work.messages[cell]), 0.0
    if peak == 0:
        return -np.inf
    for cell in range(start, start + cells):
        work.messages[cell] /= peak
    return np.log2(peak) - least


@step
def _share(
    net: Tables, work: Workspace, tables: int, turn: int, mass: float, counts: np.ndarray
) -> None:
    """Spread the posterior of a bucket's message over the cells of the bucket's factors."""
    entries, cells, states = _open(net, work, tables, turn)
    message = tables + turn
    for cell in range(work.bases[message], work.bases[message] + cells):
        belief = work.beliefs[cell] if work.widths[message] else mass
        if belief > 0:
            _multiply(net, work, tables, entries, states)
            belief /= _total(work.product, states)
            for entry in range(entries):
                into = counts if work.bucket[entry] < tables else work.beliefs
                place, stride = work.places[entry], work.steps[0, entry]
                for state in range(states):
                    into[np.uint64(place + state * stride)] += belief * work.product[state]
        _advance(net, work, message, entries)


@inline_step
def _open(net: Tables, work: Workspace, tables: int, turn: int) -> tuple[int, int, int]:
    """Point at a bucket's first cell; count its factors, its message's cells and its states."""
    message, summed, cells = tables + turn, work.order[turn], 1
    for axis in range(work.widths[message]):
        work.digits[axis] = 0
        cells *= net.sizes[work.hidden[work.axes[message, axis]]]
    entries, factor = 0, work.heads[turn]
    while factor >= 0:
        work.bucket[entries], work.places[entries] = factor, work.bases[factor]
        for axis in range(work.widths[message] + 1):
            slot = work.axes[message, axis - 1] if axis else summed
            work.steps[axis, entries] = 0
            for own in range(work.widths[factor]):
                if work.axes[factor, own] == slot:
                    work.steps[axis, entries] = work.strides[factor, own]
        entries, factor = entries + 1, work.following[factor]
    return entries, cells, net.sizes[work.hidden[summed]]


@inline_step
def _multiply(net: Tables, work: Workspace, tables: int, entries: int, states: int) -> float:
    """The bucket's product along its node, which comes out times 2 to the power returned."""
    shift = 0.0
    for entry in range(entries):
        values = net.cells if work.bucket[entry] < tables else work.messages
        place, stride = work.places[entry], work.steps[0, entry]
        for state in range(states):
            value = values[np.uint64(place + state * stride)]
            work.product[state] = work.product[state] * value if entry else value
        if entry % 4 == 3 and 0 < _total(work.product, states) < TINY:
            shift += TINY_BITS
            for state in range(states):
                work.product[state] /= TINY
    return shift


@inline_step
def _advance(net: Tables, work: Workspace, message: int, entries: int) -> None:
    for axis in range(work.widths[message]):
        size = net.sizes[work.hidden[work.axes[message, axis]]]
        move = 1 if work.digits[axis] + 1 < size else 1 - size
        work.digits[axis] += move
        for entry in range(entries):
            work.places[entry] += move * work.steps[axis + 1, entry]
        if move == 1:
            return


@inline_step
def _total(values: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += values[i]
    return total
