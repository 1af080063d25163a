"""The figures on Orthrus: 5, 2, 3, 4, 6, 7 and 8, the tail, and the ablations."""

from typing import Any

from regvar.evidence.claims import Result, shown
from regvar.evidence.display.blocks import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    Block,
    Panel,
    Trace,
    axis,
    band,
    curve,
    dots,
    figure,
    panel,
    part,
    table,
    whiskers,
)

TAILS = {
    "encoder": ("BERT", GREY),
    "paper": ("paper recipe", ORANGE),
    "raw": ("default, raw", GREEN),
    "calibrated": ("default, calibrated", BLUE),
}
VIEW, SPHERE = 40, 36  # of Figure 5: how far out it is drawn, and the radius that directions are drawn at


def prior(result: Result, _: Result) -> dict[str, Any]:
    k, variants = result["extremes"], {}
    for delta, (x, y) in result["points_from_the_largest"].items():
        across, up = ([SPHERE * side[i] / max(x[i], y[i]) for i in range(k)] for side in (x, y))
        traces = [
            dots("bulk", x[k:], y[k:], f"{GREY} 0.5", 4),
            dots("extreme", x[:k], y[:k], INK),
            dots("its direction", across, up, ORANGE),
        ]
        shares = [b / (a + b) for a, b in zip(x[:k], y[:k], strict=True)]
        bars = {
            "type": "histogram",
            "x": shares,
            "xbins": {"start": 0, "end": 1, "size": 0.1},
            "marker": {"color": ORANGE},
        }
        variants[delta] = [
            panel(f"{len(x)} draws", traces, axis("z₁", range=[0, VIEW]), axis("z₂", range=[0, VIEW]), "square"),
            panel(
                "The extremes' directions",
                [bars],
                axis("z₂ ÷ (z₁ + z₂)", range=[0, 1]),
                axis("Extremes", range=[0, 30]),
                "square",
                bargap=0.06,
            ),
        ]
    caption = "Near δ = 1, one coordinate is large at a time. Near 0, both are large together. Orthrus uses δ = 0.9."
    block = figure("Figure 5", caption, variants, "δ", list(variants).index("0.9"))
    return part("The prior", "The logistic law that the code is pulled towards, in two dimensions.", [block])


def toy(result: Result, _: Result) -> dict[str, Any]:
    run = result["first_seed"]

    def scatter(title: str, space: str, way: str, **scale: Any) -> Panel:
        def chosen(name: str, rows: list[int], colour: str, size: int, **marker: Any) -> Trace:
            x, y = ([column[i] for i in rows] for column in run[space])
            return dots(name, x, y, colour, size, **marker)

        labels = [[i for i, y in enumerate(run["y"]) if y == label] for label in (0, 1)]
        traces = [chosen(f"label {y}", labels[y], f"{colour} 0.55", 4) for y, colour in enumerate((ORANGE, BLUE))]
        traces.append(chosen("extreme", run["extremes"][way], INK, 9, symbol="circle-open"))
        return panel(title, traces, axis(f"{space}₁", **scale), axis(f"{space}₂", **scale), "square")

    panels = [
        scatter("(a) Extremes by rank transform", "x", "rank"),
        scatter("(b) The code", "z", "norm"),
        scatter("(c) Extremes by the learnt norm", "x", "norm"),
    ]
    caption = f"The first of {len(result['seeds'])} seeds. Each way picks √n extremes, as in the paper's Remark 2."
    about = "Two normal clusters from scikit-learn, under the paper's recipe with a code of two numbers."
    return part("The toy", about, [figure("Figure 2", caption, {"": panels})])


def classification(result: Result, published: Result) -> dict[str, Any]:
    sets = {name.capitalize(): own for name, own in result["sets"].items()}
    extremes, rows = published["orthrus"]["yelp_test_extremes"]
    about = (
        f"{len(result['seeds'])} random splits of each set, a quarter for testing. The paper recipe is Algorithm 1 on "
        f"frozen {result['recipes']['paper']['backbone']}. The default recipe is regvar's, trained on that split "
        f"alone for {result['recipes']['default']['epochs']} passes. Each has an MLP on the same vectors, with the "
        "same batches and optimiser; no setting was searched for either. The paper gives these figures as pictures, "
        f"without numbers. It names no κ and finds {extremes} extremes in {rows} test rows; we use κ = 0.25."
    )
    blocks = [_losses(result, sets), _predictions(result, sets), _tails(result, sets), _affect(result, sets)]
    return part("Classification and the tail", about, blocks, cites=True)


def _losses(result: Result, sets: dict[str, Result]) -> Block:
    def loss(own: Result, region: str, title: str) -> Panel:
        traces = []
        for recipe, colour in (("paper", ORANGE), ("default", BLUE)):
            losses = own["recipes"][recipe]["loss"]
            traces += curve(f"Orthrus, {recipe}", result["lambdas"], losses["orthrus"][region], colour)
            traces += curve(
                "its MLP" + " " * (recipe == "paper"), result["lambdas"], losses["mlp"][region], colour, "dot", False
            )
        return panel(title, traces, axis("λ"), axis("Hamming loss", rangemode="nonnegative", tickformat=".1~%"))

    variants = {
        name: [loss(own, "all", "All test rows"), loss(own, "extreme", "The extremes")] for name, own in sets.items()
    }
    caption = "Orthrus is given λ·z and the MLP λ times the centred vector. Bands are 95% intervals of Orthrus's mean."
    return figure("Figures 3 and 6: the error under dilation", caption, variants)


def _predictions(result: Result, sets: dict[str, Result]) -> Block:
    def grid(own: Result, recipe: str) -> Panel:
        first, changed = own["recipes"][recipe]["first_split"], own["recipes"][recipe]["changed"]["orthrus"]
        cells = {"type": "heatmap", "z": [list(map(int, row)) for row in first["predictions"]], "y": result["lambdas"]}
        look = {"colorscale": [[0, ORANGE], [1, BLUE]], "zmin": 0, "zmax": 1, "showscale": False, "hoverinfo": "skip"}
        edge, rows = first["extremes"] - 0.5, len(first["predictions"][0])
        line = {
            "type": "line",
            "x0": edge,
            "x1": edge,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": {"color": INK, "width": 3},
        }
        names = [f"{name}: {c['changed']} of {c['rows']:,} change" for name, c in changed.items()]
        x = axis(
            "Test rows of the first split; counts over all splits",
            tickvals=[edge / 2, (edge + rows) / 2],
            ticktext=names,
        )
        return panel(f"The {recipe} recipe", [cells | look], x, axis("λ"), shapes=[line])

    variants = {name: [grid(own, recipe) for recipe in result["recipes"]] for name, own in sets.items()}
    caption = (
        "A column is one sentence: orange is negative, blue positive. Two colours in a column mean that its label "
        "changed. The default recipe's extremes hold by construction, so only the paper recipe tests the claim."
    )
    return figure("Figures 4 and 7: each prediction under dilation", caption, variants)


def _tails(result: Result, sets: dict[str, Result]) -> Block:
    shares, variants = result["tail_shares"], {}
    for name, own in sets.items():
        hill = [band(shares, own["prior"]["hill"], f"{PINK} 0.2", "the prior")]
        hill += [
            t for key, (title, colour) in TAILS.items() for t in curve(title, shares, own["tails"][key]["hill"], colour)
        ]
        low, high = own["prior"]["dependence"]
        zone = {"type": "rect", "yref": "paper", "x0": low, "x1": high, "y0": 0, "y1": 1, "fillcolor": f"{PINK} 0.2"}
        rows = [
            whiskers(
                title,
                [f"{title}<br>rejected in {own['tails'][key]['rejected']:.0%}"],
                [own["tails"][key]["dependence"]],
                colour,
            )
            for key, (title, colour) in TAILS.items()
        ]
        x, y = (
            axis("Share of the test rows in the tail", tickformat=".0%"),
            axis("Hill's α", type="log", tickvals=[0.5, 1, 2, 5, 10, 20]),
        )
        variants[name] = [
            panel("Hill plot", hill, x, y),
            panel(
                "Radius against angle, among the extremes",
                rows,
                axis("Distance correlation"),
                axis("", autorange="reversed"),
                shapes=[zone | {"line": {"width": 0}}],
                showlegend=False,
            ),
        ]
    simulated = next(iter(sets.values()))["prior"]
    caption = (
        f"Pink holds 95% of {simulated['samples']} samples of {simulated['rows']} rows from the prior. A permutation "
        f"test at the 5% level rejects independence in {simulated['rejected']:.0%} of those. Calibration gives α near "
        "1 by construction. Distance correlation grows with the dimension, so BERT's is best judged by its test."
    )
    return figure("Is the code regularly varying?", caption, variants)


def _affect(result: Result, sets: dict[str, Result]) -> Block:
    def violins(own: Result, recipe: str) -> Panel:
        traces = []
        for region, colour, side in (("extreme", BLUE, "negative"), ("bulk", ORANGE, "positive")):
            points = [
                (end, float(v))
                for end, each in own["affect"][recipe].items()
                for v, n in each[region].items()
                for _ in range(n)
            ]
            look = {
                "side": side,
                "points": False,
                "bandwidth": 0.07,
                "line": {"color": colour, "width": 1},
                "hoverinfo": "skip",
            }
            traces.append(
                {"type": "violin", "name": region, "x": [p[0] for p in points], "y": [p[1] for p in points], **look}
            )
        return panel(f"The {recipe} recipe", traces, axis(""), axis("Score of a sentence's words"), violingap=0.1)

    variants = {name: [violins(own, recipe) for recipe in result["recipes"]] for name, own in sets.items()}
    caption = (
        f"By the {result['lexicon']} lexicon, from −1 to 1; the paper uses NRC's. A sentence with no scored word is 0."
    )
    return figure("Figure 8: affect among the extremes and the bulk", caption, variants)


def ablations(result: Result, _: Result) -> dict[str, Any]:
    variants = result["variants"]
    swept = {float(name.split()[1]): own for name, own in variants.items() if name.startswith("kappa")}
    errors = [
        trace
        for region, colour in (("all", GREY), ("extreme", BLUE), ("bulk", ORANGE))
        for trace in curve(region, list(swept), [own["loss"][region] for own in swept.values()], colour)
    ]
    rarer = curve("", list(swept), [own["rarer_label"] for own in swept.values()], GREEN)
    panels = [
        panel("Error", errors, axis("κ"), axis("Hamming loss", rangemode="nonnegative", tickformat=".0%")),
        panel(
            "Balance",
            rarer,
            axis("κ"),
            axis("The rarer label's share of the extremes", range=[0, 0.5], tickformat=".0%"),
            showlegend=False,
        ),
    ]
    header = [
        "Variant",
        "Error, %",
        "On the extremes",
        "The MLP's",
        "Hill's α",
        "Rarer label among extremes, %",
        "Extremes that change label",
    ]
    rows = [
        [
            name.capitalize(),
            *(shown(loss, 1, 100) for loss in (own["loss"]["all"], own["loss"]["extreme"])),
            shown(own["mlp_loss"], 1, 100, interval=False),
            shown(own["hill_alpha"]),
            shown(own["rarer_label"], 0, 100, interval=False),
            f"{own['changed']['changed']} of {own['changed']['rows']}",
        ]
        for name, own in variants.items()
        if not name.startswith("kappa")
    ]
    caption = (
        "“Remedies” are the default recipe's additions on the same frozen encoder; they hold a quarter of the training "
        "rows back to calibrate on. The random encoder keeps the embeddings and the shape, and draws its layers afresh."
    )
    about = f"One thing changed at a time, on {len(result['seeds'])} splits each of Yelp and Amazon."
    blocks = [
        figure("Remark 1: the share of extremes", "The paper recipe.", {"": panels}),
        table("Parts taken away", caption, header, {"": rows}),
    ]
    return part("Ablations of Orthrus", about, blocks)
