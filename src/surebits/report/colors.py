"""The colors of pages and plots alike. They stay apart under the common color blindnesses."""

import numpy as np

INK, FAINT = "#1c2733", "#5d6b7a"
REAL, UNSURE, CHANCE = "#1f6fb2", "#8593a3", "#d9dfe6"
LINK, NODE, OUTLINE = "#44546a", "#eef4fa", "#7f9bb8"

_CLASSES = ("#e8a33d", REAL, "#2a9d7f", "#c9679f", "#8cc4ec", "#b8501e", "#6b5ca5", "#8593a3")
_RAMP = np.array([[246, 249, 252], [158, 200, 230], [49, 128, 190], [10, 48, 100]])


def shades(levels: np.ndarray) -> np.ndarray:
    """Red, green and blue bytes for each level, from pale at 0 to dark at 1."""
    stops = np.linspace(0, 1, len(_RAMP))
    return np.stack([np.interp(levels, stops, part) for part in _RAMP.T], -1).astype(np.uint8)


def shade(level: float) -> str:
    """One of the `shades`, as CSS."""
    return "#" + shades(np.array(level)).tobytes().hex()


def class_colors(count: int, ordered: bool) -> list[str]:
    """A color for each of a target's classes; bins run from pale to dark."""
    if ordered or count > len(_CLASSES):
        return [shade(level) for level in np.linspace(0.15, 1, count)]
    return list(_CLASSES[:count])


def ink_on(color: str) -> str:
    """The color of text that can be read on this one."""
    return INK if np.dot(list(bytes.fromhex(color[1:])), (0.3, 0.59, 0.11)) > 140 else "#fff"
