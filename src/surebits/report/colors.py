"""The colors of pages and plots alike. They stay apart under the common color blindnesses."""

import numpy as np

INK, FAINT = "#1c2733", "#5d6b7a"
REAL, UNSURE, CHANCE = "#1f6fb2", "#8593a3", "#d9dfe6"
LINK, NODE, OUTLINE = "#44546a", "#eef4fa", "#7f9bb8"

_CLASSES = ("#e8a33d", REAL, "#2a9d7f", "#c9679f", "#8cc4ec", "#b8501e", "#6b5ca5", "#8593a3")

# From pale to dark, by sign: gray for none, blue for rising and orange for falling.
_RAMPS = np.array(
    [
        [[247, 248, 250], [206, 206, 202], [132, 132, 128], [52, 52, 50]],
        [[247, 248, 250], [158, 200, 230], [49, 128, 190], [10, 58, 130]],
        [[247, 248, 250], [253, 203, 140], [232, 130, 30], [160, 62, 0]],
    ]
)
SIGNS = {1: "rise together", -1: "one falls as the other rises", 0: "related in another way"}


def shades(levels: np.ndarray, signs: np.ndarray | int = 1) -> np.ndarray:
    """Red, green and blue bytes for each level, from pale at 0 to dark at 1, in its sign's hue."""
    steps = np.clip(levels, 0, 1) * (_RAMPS.shape[1] - 1)
    low = np.minimum(steps.astype(np.intp), _RAMPS.shape[1] - 2)
    part = (steps - low)[..., None]
    return (
        ((1 - part) * _RAMPS[signs, low] + part * _RAMPS[signs, low + 1]).round().astype(np.uint8)
    )


def shade(level: float, sign: int = 1) -> str:
    """One of the `shades`, as CSS."""
    return "#" + shades(np.array(level), sign).tobytes().hex()


def class_colors(count: int, ordered: bool) -> list[str]:
    """A color for each of a target's classes; bins run from pale to dark."""
    if ordered or count > len(_CLASSES):
        return [shade(level) for level in np.linspace(0.15, 1, count)]
    return list(_CLASSES[:count])


def ink_on(color: str) -> str:
    """The color of text that can be read on this one."""
    return INK if np.dot(list(bytes.fromhex(color[1:])), (0.3, 0.59, 0.11)) > 140 else "#fff"
