"""The dependency graph, as an SVG picture whose nodes are links.

Statements that are connected form one panel, read from left to right. An edge that spans several
columns passes through a gap of its own in each, and columns are sorted to keep edges short.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from html import escape
from itertools import pairwise
from textwrap import wrap

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse.csgraph import connected_components

from lemmaformer.evidence.site import labels
from lemmaformer.evidence.suite.verdicts import Verdict
from lemmaformer.graphs import reached

_WIDTH, _HEIGHT, _GAP, _LANE, _MARGIN, _TITLE, _COLUMN = 92, 45, 7, 2, 12, 30, 122
_PHONE, _ARCS, _ROW, _BAND = 340, 108, 30, 90
_GREY = "#8a909b"

Route = list[Hashable]
Rectangle = tuple[float, float, float, float]
"""A rectangle's left edge, top, width and height."""


def draw(verdicts: Sequence[Verdict], links: Mapping[str, str]) -> str:
    """Draw all statements. An arrow leads from a statement to one that uses it."""
    by_id, edges = {verdict.id: verdict for verdict in verdicts}, _edges(verdicts)
    shapes, top, right = [], _MARGIN, 600
    for panel in _panels(list(by_id), edges):
        shapes.append(_title(panel, top))
        routes, places = _layout(panel, [edge for edge in edges if edge[0] in panel], top + _TITLE)
        shapes += [_arrow([places[stop] for stop in route]) for route in routes]
        shapes += [_node(by_id[id], links[id], *places[id]) for id in panel]
        top = round(max(y for _, y in places.values())) + _HEIGHT
        right = max(right, round(max(x for x, _ in places.values())) + _WIDTH + _MARGIN)
    return _picture([*shapes, *_legend(top, abreast=4)], right, top + 46, "tip")


def draw_narrow(verdicts: Sequence[Verdict], links: Mapping[str, str]) -> str:
    """Draw the same graph for a phone: a row for each statement, in the order given, and arcs."""
    by_id, edges = {verdict.id: verdict for verdict in verdicts}, _edges(verdicts)
    shapes, top, y = [], _MARGIN, dict[str, int]()
    for panel in _panels(list(by_id), edges):
        shapes.append(_title(panel, top))
        y |= {id: top + _TITLE + _ROW * index for index, id in enumerate(panel)}
        top += _TITLE + _ROW * len(panel) + _MARGIN
    for source, target in edges:
        # An arc leaves the lower half of a box, and enters the upper half.
        start, end = y[source] + 18, y[target] + 8
        bend = round(_ARCS - min(1.3 * _ARCS - 8, 5.5 * abs(end - start) ** 0.5))
        path = f"M{_ARCS} {start}C{bend} {start} {bend} {end} {_ARCS} {end}"
        shapes.append(f'<path d="{path}" fill="none" stroke="{_GREY}" marker-end="url(#arc)"/>')
    shapes += [_row(by_id[id], links[id], y[id]) for id in y]
    return _picture([*shapes, *_legend(top, abreast=2)], _PHONE, top + 86, "arc")


def _picture(shapes: Sequence[str], width: int, height: int, marker: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="system-ui, sans-serif" font-size="12" fill="{labels.INK}">\n'
        "<title>The statements, and which rests on which</title>\n"
        f'<marker id="{marker}" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" '
        f'markerHeight="6" orient="auto"><path d="M0 0L6 3L0 6z" fill="{_GREY}"/></marker>\n'
        '<rect width="100%" height="100%" rx="6" fill="white"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _title(ids: Sequence[str], top: int) -> str:
    title = " · ".join(dict.fromkeys(map(labels.collection, ids)))
    return f'<text x="{_MARGIN}" y="{top + 14}" font-weight="600">{escape(title)}</text>'


def _legend(top: int, abreast: int) -> Iterator[str]:
    for index, (verdict, (colour, _)) in enumerate(labels.VERDICTS.items()):
        x, y = _MARGIN + 140 * (index % abreast), top + 20 * (index // abreast)
        yield f'<rect x="{x}" y="{y}" width="14" height="14" rx="3" fill="{colour}"/>'
        yield f'<text x="{x + 19}" y="{y + 11}">{verdict}</text>'


def _edges(verdicts: Sequence[Verdict]) -> list[tuple[str, str]]:
    """List the arrows, without one that others imply, or one that would close a circle."""
    ids = {verdict.id for verdict in verdicts}
    uses = {v.id: [d for d in v.depends_on if d in ids] for v in verdicts}
    below = {id: reached(uses[id], uses.__getitem__) for id in uses}
    return [
        (source, id)
        for id, sources in uses.items()
        for source in sources
        if id not in below[source] and not any(source in below[s] for s in sources if s != source)
    ]


def _panels(ids: list[str], edges: list[tuple[str, str]]) -> list[list[str]]:
    """Group statements that are connected, or from one work. Extensions join what they use."""
    joined = np.array(
        [
            [
                (a, b) in edges or labels.collection(a) == labels.collection(b) != labels.EXTENSIONS
                for b in ids
            ]
            for a in ids
        ]
    )
    count, panel_of = connected_components(joined, directed=False)
    return [[id for id, p in zip(ids, panel_of, strict=True) if p == i] for i in range(count)]


def _layout(
    ids: list[str], edges: list[tuple[str, str]], top: float
) -> tuple[list[Route], dict[Hashable, tuple[float, float]]]:
    """Return each edge's stops, and the left edge and middle height of every stop."""
    column: dict[Hashable, int] = dict.fromkeys(ids, 0)
    for _ in ids:
        for source, target in edges:
            column[target] = max(column[target], column[source] + 1)
    for _ in ids:
        for id in ids:
            column[id] = min((column[t] - 1 for s, t in edges if s == id), default=column[id])
    routes: list[Route] = []
    for source, target in edges:
        lanes = {(source, c): c for c in range(column[source] + 1, column[target])}
        column.update(lanes.items())
        routes.append([source, *lanes, target])
    hops = list(dict.fromkeys(hop for route in routes for hop in pairwise(route)))
    near = {s: [b if a == s else a for a, b in hops if s in (a, b)] for s in column}
    columns = [[s for s in column if column[s] == c] for c in range(max(column.values()) + 1)]
    y = dict.fromkeys(column, 0.0)
    # Start from a walk back from the last results, which keeps each subtree together.
    waiting: list[Hashable] = sorted(ids, key=column.__getitem__)
    seen: list[Hashable] = []
    while waiting:
        if (stop := waiting.pop()) not in seen:
            seen.append(stop)
            y[stop] = 10.0 * len(seen)
            waiting += [a for a, b in hops if b == stop][::-1]
    for stops in [*columns[::-1], *columns] * 30:
        wish = {
            s: round(sum(y[n] for n in near[s]) / len(near[s]), 6) if near[s] else y[s]
            for s in stops
        }
        stops.sort(key=lambda s: (wish[s], y[s]))
        sizes = np.array([(_HEIGHT if s in ids else _LANE) + _GAP for s in stops])
        packed = np.cumsum(sizes) - sizes / 2
        weights = [len(near[s]) + 1e-3 for s in stops]
        fit = isotonic_regression([wish[s] for s in stops] - packed, weights=weights).x + packed
        y.update(zip(stops, map(float, fit), strict=True))
        for stop in stops:
            if not near[stop]:
                y[stop] = min(y[stop], max((y[s] for s in column if near[s]), default=0))
    shift = top + _HEIGHT / 2 - min(y.values())
    return routes, {s: (_MARGIN + _COLUMN * c, y[s] + shift) for s, c in column.items()}


def _arrow(stops: list[tuple[float, float]]) -> str:
    path = f"M{stops[0][0] + _WIDTH} {stops[0][1]:.0f}"
    for (left, y0), (x, y1) in pairwise(stops):
        middle = (left + _WIDTH + x) / 2 - 2
        path += f"H{left + _WIDTH}C{middle:.0f} {y0:.0f} {middle - 4:.0f} {y1:.0f} {x} {y1:.0f}"
    return f'<path d="{path}" fill="none" stroke="{_GREY}" marker-end="url(#tip)"/>'


def _node(verdict: Verdict, link: str, x: float, middle: float) -> str:
    y = round(middle - _HEIGHT / 2)
    name = _words(labels.name(verdict.id), (x, y, _WIDTH, 21))
    return _box(verdict, link, (x, y, _WIDTH, _HEIGHT), name, (x, y + 21, _WIDTH, _HEIGHT - 21), 10)


def _row(verdict: Verdict, link: str, y: int) -> str:
    width, height = _PHONE - _ARCS - 4, _ROW - 4
    name = _words(labels.name(verdict.id), (_ARCS, y, width - _BAND, height), 13)
    band = (_ARCS + width - _BAND, y, _BAND, height)
    return _box(verdict, link, (_ARCS, y, width, height), name, band, 12)


def _box(
    verdict: Verdict, link: str, whole: Rectangle, name: str, band: Rectangle, size: int
) -> str:
    """Draw a statement as a link: a box in its verdict's colour, and a band with its label."""
    rectangle = '<rect x="{}" y="{}" width="{}" height="{}" rx="4" fill="{}"/>'.format
    parts = [
        f"<title>{labels.text(labels.heading(verdict))} ({verdict.verdict})</title>",
        rectangle(*whole, labels.VERDICTS[verdict.verdict][0]),
        name,
    ]
    if verdict.label:
        parts.append(rectangle(*band, labels.LABELS[verdict.label][0]))
        (x, y, width, height), lines = band, wrap(verdict.label, 16)
        for index, line in enumerate(lines):
            place = (x, y + index * height / len(lines), width, height / len(lines))
            parts.append(_words(line, place, size, "white"))
    return f'<a href="{escape(link)}" text-anchor="middle">{"".join(parts)}</a>'


def _words(words: str, place: Rectangle, size: int = 12, colour: str = labels.INK) -> str:
    """Centre words in a place, squeezed if they would not fit."""
    x, y, width, height = place
    squeeze = f' textLength="{width - 8}" lengthAdjust="spacingAndGlyphs"'
    return (
        f'<text x="{x + width / 2:.0f}" y="{y + height / 2 + 0.35 * size:.0f}" font-size="{size}" '
        f'fill="{colour}"{squeeze * (0.54 * size * len(words) > width - 4)}>'
        f"{labels.text(words)}</text>"
    )
