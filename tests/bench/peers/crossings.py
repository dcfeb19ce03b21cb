"""Count the edge crossings of a drawing, and have Graphviz draw the same graph."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .environment import find_program

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Far below a pixel, far above rounding errors, and in a direction that no drawing favours.
NUDGE = np.array([0.8414709848e-6, 0.5403023059e-6])
MARGIN = 1e-3
SAME_POINT = 0.1
SEGMENTS_PER_BAND = 256
STEPS_PER_CURVE = 8
POINTS_PER_INCH = 72


@dataclass
class Edge:
    source: int  # The tensor.
    tail: int
    head: int
    points: list[tuple[float, float]]


def _nearby_pairs(starts: Floats, ends: Floats) -> Iterator[tuple[Integers, Integers, float, float]]:
    """Cuts the drawing into horizontal bands. Yields the segments that overlap from left to right in one, with its top and bottom."""
    tops, bottoms = np.minimum(starts[:, 1], ends[:, 1]) - MARGIN, np.maximum(starts[:, 1], ends[:, 1]) + MARGIN
    cuts = np.unique(np.append(np.sort(tops)[::SEGMENTS_PER_BAND], bottoms.max()))
    for top, bottom in zip(cuts, cuts[1:]):
        inside = np.flatnonzero((tops <= bottom) & (bottoms >= top))
        (x, y), (dx, dy) = starts[inside].T, (ends[inside] - starts[inside]).T
        dy = np.where(dy == 0, 1e-12, dy)
        entering, leaving = (x + dx * np.clip((cut - y) / dy, 0, 1) for cut in (top - 2 * MARGIN, bottom + 2 * MARGIN))
        lefts, rights = np.minimum(entering, leaving), np.maximum(entering, leaving) + MARGIN
        order = np.argsort(lefts)
        inside, positions = inside[order], np.arange(len(order))
        partners = np.searchsorted(lefts[order], rights[order], side="right") - positions - 1
        first = np.repeat(positions, partners)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
        yield inside[first], inside[second], top, bottom


def _cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _distinct(rows: Integers) -> tuple[Integers, Integers]:
    """The distinct rows and how often each occurs; several times faster than np.unique."""
    rows = rows[np.lexsort(rows.T)]
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return rows[is_first], np.diff(np.append(np.flatnonzero(is_first), len(rows)))


def count_crossings(edges: list[Edge]) -> int:
    """The number of points where two tensors cross, summed over all pairs of tensors.

    Edges cross where one passes to the other's far side, at a corner of the polyline too. Edges that touch, run along each other
    and part again, or meet where one of them ends, do not. To tell these apart, each pair of edges is nudged apart in two
    opposite directions, and the one with fewer crossings counts.
    """
    edges = sorted((edge for edge in edges if len(edge.points) > 1), key=lambda edge: edge.source)
    if not edges:
        return 0
    lines = [np.array(edge.points, dtype=np.float64) for edge in edges]
    starts, ends = np.concatenate([line[:-1] for line in lines]), np.concatenate([line[1:] for line in lines])
    tips = np.array([line[[0, -1]] for line in lines])
    tensor_of_edge = np.array([edge.source for edge in edges])
    edge_of = np.repeat(np.arange(len(edges)), [len(line) - 1 for line in lines])
    tensor_of = tensor_of_edge[edge_of]

    found = []  # Rows of: edge, edge, x, y, direction of the nudge.
    for first, second, top, bottom in _nearby_pairs(starts, ends):
        differ = tensor_of[first] != tensor_of[second]
        a, b = np.minimum(first[differ], second[differ]), np.maximum(first[differ], second[differ])
        along_a, along_b, apart = ends[a] - starts[a], ends[b] - starts[b], starts[b] - starts[a]
        turn = _cross(along_a, along_b)
        turn[turn == 0] = np.nan  # Parallel segments fail each comparison below.
        for direction in (1, -1):
            nudged = apart + direction * NUDGE
            s, t = _cross(nudged, along_b) / turn, _cross(nudged, along_a) / turn
            hit = np.flatnonzero((s >= 0) & (s < 1) & (t >= 0) & (t < 1))
            points = starts[a[hit]] + s[hit, None] * along_a[hit]
            pairs = np.column_stack([edge_of[a[hit]], edge_of[b[hit]]])
            at_tip = (np.abs(tips[pairs] - points[:, None, None]).max(axis=3) < SAME_POINT).any(axis=(1, 2))
            cells = np.floor(points / SAME_POINT + 1 / np.pi).astype(np.int64)  # The offset keeps round numbers off the cells' borders.
            found.append(np.column_stack([pairs, cells, np.full(len(hit), direction)])[~at_tip & (points[:, 1] >= top) & (points[:, 1] < bottom)])

    rows, times = _distinct(np.concatenate(found))
    rows = rows[times % 2 == 1]  # Over and back at one point is a touch.
    _, pair = np.unique(rows[:, 0] * len(edges) + rows[:, 1], return_inverse=True)
    better_direction = np.where(np.bincount(pair, weights=rows[:, 4]) > 0, -1, 1)
    rows = rows[rows[:, 4] == better_direction[pair]]
    return len(_distinct(np.column_stack([tensor_of_edge[rows[:, :2]], rows[:, 2:4]]))[0])


def _flatten(spline: str, height: float) -> list[tuple[float, float]]:
    """The polyline, with y downwards, for dot's "e,TIP POINT POINT ...": a chain of cubic Bézier curves, then the arrow."""
    tip, *controls = (np.array(word.split(",")[-2:], dtype=np.float64) for word in spline.split())
    t = np.linspace(0, 1, STEPS_PER_CURVE + 1)[1:]
    weights = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curves = [weights @ np.array(controls[i : i + 4]) for i in range(0, len(controls) - 1, 3)]
    return [(x, height - y) for x, y in np.vstack([controls[0], *curves, tip]).tolist()]


def dot_edges(boxes: list[tuple[int, float, float]], links: list[tuple[int, int, int]]) -> list[Edge]:
    """The edges, in the order of the links (tensor, tail, head), as dot draws them between the boxes (id, width, height in px)."""
    text = [
        'digraph { rankdir=TB; node [shape=box, fixedsize=true, label=""];',
        *(f"{box} [width={width / POINTS_PER_INCH:.4f}, height={height / POINTS_PER_INCH:.4f}];" for box, width, height in boxes),
        *(f"{tail} -> {head} [id={index}];" for index, (_, tail, head) in enumerate(links)),
        "}",
    ]
    run = subprocess.run([find_program("dot", "graphviz"), "-Tjson0"], input="\n".join(text), stdout=subprocess.PIPE, text=True, check=True)
    drawing = json.loads(run.stdout)
    splines = {int(edge["id"]): edge["pos"] for edge in drawing.get("edges", []) if "pos" in edge}
    if len(splines) < len(links):
        raise RuntimeError(f"dot drew only {len(splines)} of {len(links)} edges")
    height = float(drawing["bb"].split(",")[3])
    return [Edge(*link, _flatten(splines[index], height)) for index, link in enumerate(links)]
