"""Charts as inline SVG, so that a report needs no script and no plotting library."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_SIDE, _MARGIN, _MOST_POINTS = 280, 44, 400
_BAR_LENGTH, _BAR_PITCH = 380, 38


def line_chart(title: str, x_name: str, y_name: str, lines: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> str:
    """A figure with both axes from 0 to 1."""
    parts = []
    for tick in np.linspace(0, 1, 6):
        x, y = tick * _SIDE, (1 - tick) * _SIDE
        parts.append(
            f'<path d="M{x:.0f} 0V{_SIDE}M0 {y:.0f}H{_SIDE}" stroke="#ddd"/>'
            f'<text x="{x:.0f}" y="{_SIDE + 16}" text-anchor="middle">{tick:.1f}</text>'
            f'<text x="-6" y="{y + 4:.0f}" text-anchor="end">{tick:.1f}</text>'
        )
    legend = []
    for number, (name, (xs, ys)) in enumerate(lines.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        picks = np.unique(np.geomspace(1, len(xs), _MOST_POINTS).round().astype(int) - 1) if len(xs) else []
        points = " ".join(f"{xs[pick] * _SIDE:.1f},{(1 - ys[pick]) * _SIDE:.1f}" for pick in picks)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        legend.append(f'<br><span style="color:{colour}">&#9632;</span> {escape(name)}')
    size = _SIDE + _MARGIN + 14
    return (
        f'<figure><svg viewBox="{-_MARGIN} -10 {size} {size}" width="{size}" font-size="12">{"".join(parts)}'
        f'<text x="{_SIDE / 2}" y="{_SIDE + 34}" text-anchor="middle">{x_name}</text>'
        f'<text transform="translate(-33 {_SIDE / 2}) rotate(-90)" text-anchor="middle">{y_name}</text></svg>'
        f"<figcaption><b>{escape(title)}</b>{''.join(legend)}</figcaption></figure>"
    )


def bar_chart(title: str, bars: Sequence[tuple[str, Sequence[int] | None]], parts: Sequence[str]) -> str:
    """A bar for each label, stacked from a count of each part. None is no count, which is not a bar of no length."""
    most = max((sum(counts) for _, counts in bars if counts), default=0) or 1
    shapes = []
    for number, (label, counts) in enumerate(bars):
        x, y = 0.0, number * _BAR_PITCH
        shapes.append(f'<text y="{y + 12}">{escape(label)}</text>')
        for part, count in enumerate(counts or ()):
            width, colour = count / most * _BAR_LENGTH, _COLOURS[part % len(_COLOURS)]
            shapes.append(f'<rect x="{x:.1f}" y="{y + 17}" width="{width:.1f}" height="14" fill="{colour}"/>')
            x += width
        total = "no count" if counts is None else sum(counts)
        shapes.append(f'<text x="{x + 5:.1f}" y="{y + 28}" font-weight="bold">{total}</text>')
    legend = (
        f' <span style="color:{_COLOURS[number % len(_COLOURS)]}">&#9632;</span>&nbsp;{escape(name)}'
        for number, name in enumerate(parts)
    )
    return (
        f"<figure><figcaption><b>{escape(title)}</b>{''.join(legend)}</figcaption>"
        f'<svg width="{_BAR_LENGTH + 70}" height="{len(bars) * _BAR_PITCH}" font-size="12">'
        f"{''.join(shapes)}</svg></figure>"
    )
