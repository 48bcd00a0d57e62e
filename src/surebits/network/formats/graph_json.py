"""What a graph's JSON holds beside its table of links, so that it reads back whole."""

import json
from typing import Any

from surebits.network.constraints import read_constraints
from surebits.network.structure import both_ways

VERSION = 1


def graph_member(graph: Any) -> dict[str, Any]:
    """The member called ``graph``."""
    rules, tier = graph.constraints, graph.constraints.tier
    return {
        "version": VERSION,
        "nodes": graph.nodes,
        "left_out": graph.left_out,
        "doubted": graph.doubted,
        "constraints": {
            "required": sorted(rules.required),
            "forbidden": sorted(rules.forbidden),
            "tiers": [
                sorted(name for name in tier if tier[name] == level)
                for level in range(max(tier.values(), default=-1) + 1)
            ],
            "max_parents": rules.max_parents,
        },
        "reverse_frequency": [
            [b, a, graph.direction_frequency[b, a]]
            for a, b in graph.links
            if (b, a) in graph.direction_frequency
        ],
    }


def graph_fields(text: str) -> dict[str, Any]:
    """The arguments of the `Graph` that was saved as this text."""
    saved = json.loads(text) if text.lstrip().startswith("{") else {}
    if "graph" not in saved:
        raise ValueError("it holds no whole graph; save one with graph.write('graph.json').")
    own, links = saved["graph"], {(row["source"], row["target"]): row for row in saved["rows"]}
    if own["version"] != VERSION:
        raise ValueError(f"its format is not version {VERSION}; upgrade surebits.")
    kinds: dict[str, list[Any]] = {"arc": [], "edge": [], "confounded": []}
    amounts: dict[str, dict[Any, float]] = {"strength": {}, "frequency": {}}
    directions = {(a, b): float(share) for a, b, share in own["reverse_frequency"]}
    for link, row in links.items():
        kinds[row["kind"]].append(link)
        for name in amounts.keys() & row.keys():
            amounts[name] |= dict.fromkeys(both_ways([link]), float(row[name]))
        if "direction_frequency" in row:
            directions[link] = float(row["direction_frequency"])
    return amounts | {
        "nodes": own["nodes"],
        "arcs": kinds["arc"],
        "edges": kinds["edge"],
        "confounded": kinds["confounded"],
        "direction_frequency": directions,
        "left_out": tuple(own["left_out"]),
        "doubted": tuple((a, b) for a, b in own["doubted"]),
        "constraints": read_constraints(
            own["nodes"], left_out=own["left_out"], **own["constraints"]
        ),
        "settings": {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved["settings"].items()
        },
        "notes": tuple(saved["notes"]),
    }
