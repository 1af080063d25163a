"""The random-encoder paper's table and its sweep of dimensions."""

from statistics import mean, stdev
from typing import Any

from regvar.evidence.claims import PUBLISHED_AS, Result
from regvar.evidence.display.blocks import BLUE, GREEN, INK, OCHRE, ORANGE, PINK, axis, dots, figure, panel, part, table

TITLES = {
    "boe-mean": "BOE, mean pooling",
    "boe": "BOE, max pooling",
    "borep": "BOREP",
    "borep-relu": "BOREP with ReLU",
    "bilstm": "Random BiLSTM",
    "esn": "Echo state network",
    "encoder": "regvar's encoder",
    "z": "regvar's log z",
}
DRAWN = {"boe-mean": OCHRE, "borep": BLUE, "bilstm": GREEN, "esn": PINK}


def senteval(result: Result, published: Result) -> dict[str, Any]:
    tasks, scores, design = list(result["tasks"]), result["scores"], result["design"]
    source = published["random_encoders"]
    theirs = {name: dict(zip(source["tasks"], row, strict=True)) for name, row in source["table_1"].items()}

    def ours(name: str) -> list[str]:
        cells = [f"{mean(s):.1f}" + (f" ±{stdev(s):.1f}" if len(s) > 1 else "") for s in scores[name].values()]
        return [TITLES[name], *cells, f"{mean(map(mean, scores[name].values())):.1f}"]

    rows = []
    for name, row in theirs.items():
        rows += [ours(own) for own in scores if PUBLISHED_AS.get(own) == name]
        rows.append(
            [f"{name}, published", *(f"{row[task]:.1f}" for task in tasks), f"{mean(row[task] for task in tasks):.1f}"]
        )
    rows += [ours(name) for name in scores if name not in PUBLISHED_AS]
    caption = (
        "Accuracy, or 100 times Pearson's r for SICK-R and STSB; ± is the standard deviation over seeds. regvar's "
        "encoder is the shipped one, tuned for sentiment, with 384 numbers; z has 50."
    )
    blocks = [table(f"Table 1, at {design['dim']:,} dimensions", caption, ["Encoder", *tasks, "Mean"], {"": rows})]

    gaps = [
        dots(TITLES[name], tasks, [mean(scores[name][t]) - theirs[PUBLISHED_AS[name]][t] for t in tasks], colour, 9)
        for name, colour in DRAWN.items()
        if name in scores
    ]
    y = axis("Ours minus published, points", zeroline=True, zerolinecolor="--muted")
    blocks.append(
        figure(
            "Against the published figures",
            "",
            {"": [panel("Each task", gaps, axis(""), y, scattermode="group", scattergap=0.6)]},
        )
    )

    dims, panels = [int(dim) for dim in result["sweep"]], []
    for task in next(iter(result["sweep"].values()), ()):
        line = dots("ours", dims, [mean(own[task]) for own in result["sweep"].values()], BLUE, 7) | {
            "mode": "lines+markers"
        }
        largest = source["borep_24576"][source["tasks"].index(task)]
        known = dots(
            "published",
            [4096, 24_576],
            [theirs["BOREP"][task], largest],
            ORANGE,
            11,
            symbol="diamond",
            line={"color": INK, "width": 1},
        )
        panels.append(
            panel(task, [line, known], axis("Dimensions", type="log", tickvals=dims, tickformat=","), axis("Accuracy"))
        )
    if panels:
        blocks.append(
            figure("BOREP with more dimensions", "TREC has 500 test rows, so a point or two is noise.", {"": panels})
        )

    protocol = design["protocol"]
    about = (
        f"Word vectors ({result['vectors']['name']}, {result['vectors']['width']} numbers) composed by untrained "
        "weights, with max pooling unless it says otherwise, under SentEval's protocol. The paper uses GloVe, five "
        f"seeds and ten inner folds. Here BOE and BOREP have {design['seeds']} seeds and the others "
        f"{design['other_seeds']}; {protocol['inner_folds']} of {protocol['folds']} inner folds choose the L2 weight, "
        "and no encoder's settings are tuned for a task."
    )
    if design["most_rows"]:
        about += f" The recurrent encoders and regvar's learn SST2 from {design['most_rows']:,} of its 67,349 phrases."
    return part("Random encoders on SentEval", about, blocks, cites=True)
