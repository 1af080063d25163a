"""The pieces of the page. Colours are the names of the theme's, which the page's script resolves."""

from collections.abc import Sequence
from typing import Any

from regvar.evidence.claims import Result

Trace = dict[str, Any]
Panel = dict[str, Any]
Block = dict[str, Any]

ORANGE, BLUE, GREEN, PINK, OCHRE = (f"--label-{i}" for i in range(5))
GREY, INK = "--muted", "--ink"


def part(title: str, about: str, blocks: Sequence[Block], cites: bool = False) -> dict[str, Any]:
    return {"title": title, "about": about, "blocks": blocks, "cites": cites}


def figure(title: str, caption: str, variants: dict[str, list[Panel]], slider: str = "", start: int = 0) -> Block:
    """The reader chooses a variant with buttons, or with a slider of that name. All have as many panels."""
    chosen = {"variants": list(variants.items()), "slider": slider, "start": start}
    return {"kind": "figure", "title": title, "caption": caption, **chosen}


def table(
    title: str, caption: str, header: Sequence[str], variants: dict[str, list[list[str]]], prose: bool = False
) -> Block:
    tables = [(name, {"header": header, "rows": rows}) for name, rows in variants.items()]
    return {"kind": "table", "title": title, "caption": caption, "variants": tables, "start": 0, "prose": prose}


def axis(title: str, **settings: Any) -> dict[str, Any]:
    plain = {"gridcolor": "--line 0.6", "zeroline": False, "fixedrange": True, "automargin": True}
    return {"title": {"text": title, "standoff": 6}, **plain, **settings}


def panel(title: str, traces: list[Trace], x: dict[str, Any], y: dict[str, Any], shape: str = "", **more: Any) -> Panel:
    layout = {
        "title": {"text": title, "font": {"size": 13, "color": INK}, "x": 0, "xref": "paper"},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": GREY},
        "paper_bgcolor": "--card",
        "plot_bgcolor": "--card",
        "margin": {"l": 48, "r": 10, "t": 30, "b": 40},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "x": 0},
        "xaxis": x,
        "yaxis": y,
    }
    return {"data": traces, "layout": layout | more, "shape": shape}


def dots(name: str, x: Sequence[Any], y: Sequence[Any], colour: str, size: int = 5, **marker: Any) -> Trace:
    return {"name": name, "x": x, "y": y, "mode": "markers", "marker": {"color": colour, "size": size, **marker}}


def band(x: Sequence[Any], ends: Sequence[Sequence[float]], colour: str, name: str = "") -> Trace:
    outline = {"x": [*x, *x[::-1]], "y": [*(low for low, _ in ends), *(high for _, high in ends[::-1])]}
    filled = {"fill": "toself", "fillcolor": colour, "mode": "none", "hoverinfo": "skip"}
    return {"name": name, "showlegend": bool(name), **outline, **filled}


def curve(
    name: str, x: Sequence[Any], figures: Sequence[Result], colour: str, dash: str = "solid", shaded: bool = True
) -> list[Trace]:
    """A line through the figures' values, in the band of their intervals."""
    line = {"name": name, "x": x, "y": [f["value"] for f in figures], "mode": "lines"}
    ends = [f["interval"] for f in figures]
    shade = [band(x, ends, f"{colour} 0.1") | {"legendgroup": name}] if shaded and all(ends) else []
    return [*shade, line | {"line": {"color": colour, "dash": dash}, "legendgroup": name}]


def whiskers(name: str, labels: Sequence[str], figures: Sequence[Result], colour: str) -> Trace:
    """Each figure as a point on its own row, with its interval."""
    reach = [f["interval"][1] - f["value"] if f["interval"] else 0 for f in figures]
    return dots(name, [f["value"] for f in figures], labels, colour, 9) | {
        "error_x": {"array": reach, "color": colour, "width": 0}
    }
