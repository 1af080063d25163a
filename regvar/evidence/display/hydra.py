"""Tables 1 to 3, and the ablations of Hydra."""

from collections.abc import Iterator
from typing import Any

from regvar.evidence.claims import Result, shown
from regvar.evidence.display.blocks import BLUE, ORANGE, Block, axis, figure, panel, part, table, whiskers
from regvar.evidence.tables import kept_sentences
from regvar.methods import METHODS

SETTINGS = {"converged": "25 passes", "defaults": "fastText's default 5 passes"}
MEASURES = {
    "covered": "Covered",
    "label_kept": "Label kept (model)",
    "meaning_kept": "Meaning kept (model)",
    "copies": "Copies",
    "change": "Change",
    "new_words": "New words",
}


def _rows(result: Result, guarded: bool) -> Iterator[tuple[str, str, Result]]:
    """Each method's key, title and figures."""
    for name, own in result["methods"].items():
        title = "regvar's Hydra" if name == "hydra" else METHODS[name].title
        if figures := own.get("guarded" if guarded else "unguarded"):
            yield name, title, figures


def _published(published: Result, which: str, name: str) -> list[str]:
    own = published["orthrus"][which]
    return (
        [f"{value:.{2 if value == round(value, 2) else 3}f}" for value in own[name]]
        if name in own
        else ["–"] * len(own["columns"])
    )


def generation(result: Result, published: Result) -> dict[str, Any]:
    design, guards = result["design"], {"No guard": False, "With our guard": True}
    used = "; ".join(
        f"{METHODS[name].title}: {own['details']}" for name, own in result["methods"].items() if own["details"]
    )
    about = (
        f"Each method writes one output for each Yelp sentence, at a λ from 1.1 to 1.5. {used}. The two GRUs had about "
        "30 minutes each on two cores, far below the paper's training, so we draw no verdict on the paper from them."
        + "".join(f" {METHODS[name].title} did not run. {why}" for name, why in result["skipped"].items())
    )
    if made := result.get("baselines_made"):
        about += f" The baselines' rows are from a run without --keep-baselines, on {made['date']}."
    judges = " and ".join((result["judges"] or {"": "no judge"}).values())
    quality = table(
        "Table 1a: sentiment and meaning",
        f"The first two columns are the paper's, rated by people. Ours are on {design['judged']} held-out sentences, "
        f"judged by models: {judges}. With the guard, a baseline's one output is kept or dropped, while Hydra "
        "searches again. The guard was built for Hydra and knows only its own lists of synonyms.",
        ["Method", "Sentiment (paper, people)", "Cohesion (paper, people)", *MEASURES.values()],
        {
            label: [
                [
                    title,
                    *_published(published, "table_1a", name),
                    *(shown(own.get(key), interval="kept" in key) for key in MEASURES),
                ]
                for name, title, own in _rows(result, guarded)
            ]
            for label, guarded in guards.items()
        },
    )
    codes = table(
        "Hydra with another sentence's code",
        "With no guard, so that nothing but the code differs from the first row.",
        ["Code", "Output differs", *(MEASURES[key] for key in ("label_kept", "change"))],
        {
            "": [
                [title, shown(own.get("differs")), shown(own.get("label_kept")), shown(own.get("change"))]
                for title, own in [
                    ("Its own", result["methods"]["hydra"]["unguarded"]),
                    *((f"Of a sentence with the {name}", own) for name, own in result["other_codes"].items()),
                ]
            ]
        },
    )
    return part(
        "Augmentation", about, [quality, _table_1b(result, published, guards), _gains(result), codes], cites=True
    )


def _table_1b(result: Result, published: Result, guards: dict[str, bool]) -> Block:
    def f1(scores: Result, setting: str) -> list[str]:
        own = scores[setting]["all rows"]
        values = [own["all"]["f1"], own["all"]["duplicated"], own["extreme"]["f1"], own["bulk"]["f1"]]
        return [shown(value, 3, interval=False) for value in values]

    def rows(guarded: bool, setting: str) -> Iterator[list[str]]:
        for name, title, own in _rows(result, guarded):
            theirs, raw = _published(published, "table_1b", name), name == "raw"
            scores = f1(result["unaugmented"] if raw else own["fasttext"], setting)
            distinct = [shown(own["distinct"][order], 3, interval=False) for order in "12"]
            yield [
                title,
                theirs[0],
                scores[0],
                "–" if raw else scores[1],
                *scores[2:],
                theirs[1],
                distinct[0],
                theirs[2],
                distinct[1],
            ]

    design = result["design"]
    header = [
        "Method",
        "F1 (paper)",
        "F1",
        "F1, rows duplicated",
        "F1, extremes",
        "F1, bulk",
        "Distinct-1 (paper)",
        "Distinct-1",
        "Distinct-2 (paper)",
        "Distinct-2",
    ]
    variants = {
        f"{label}, {SETTINGS[s]}": list(rows(guarded, s))
        for s in design["settings"]
        for label, guarded in guards.items()
    }
    caption = (
        f"fastText learns {design['train']} rows and their outputs, and is tested on {design['test']} others, of "
        f"which the shipped model finds {result['test_extremes']} extreme: macro F1, the mean of {design['seeds']} "
        f"seeds. The control copies the rows in place of rewriting them. Distinct-n is on {design['tokens']:,} words "
        "of output for every method; a dash means that it had fewer. The paper does not give its settings, so "
        "compare within a column."
    )
    return table("Table 1b: fastText and diversity", caption, header, variants)


def _gains(result: Result) -> Block:
    def gains(size: str, region: str, title: str) -> dict[str, Any]:
        traces = []
        for label, guarded, colour in (("no guard", False, ORANGE), ("with our guard", True, BLUE)):
            rows = {t: own["fasttext"]["converged"] for name, t, own in _rows(result, guarded) if name != "raw"}
            figures = [own[size][region]["gain"] for own in rows.values()]
            traces.append(whiskers(label, list(rows), figures, colour) | {"orientation": "h"})
        x = axis("F1 gained over duplicated rows", zeroline=True, zerolinecolor="--muted", tickformat="+.0%")
        return panel(title, traces, x, axis("", autorange="reversed"), scattermode="group", scattergap=0.6)

    design, names = result["design"], {"all": "All test rows", "extreme": "Extremes", "bulk": "Bulk"}
    sizes = {"all rows": design["train"], "few rows": design["few"]}
    variants = {
        name: [gains(size, region, f"{rows} training rows") for size, rows in sizes.items()]
        for region, name in names.items()
    }
    caption = "After 25 passes. 95% intervals over seeds, which draw the smaller set afresh but not the test rows."
    return figure("Does it beat duplicating the rows?", caption, variants)


def tables(result: Result, _: Result) -> dict[str, Any]:
    def cell(output: Result | None) -> str:
        return (
            f"change {output['change']:.2f}, norm × {output['norm_ratio']:.2f}" if output else "none passed the guard"
        )

    header = ["Table", "Row of Yelp", "Region", "Trained on", *(f"λ = {lam}" for lam in result["lambdas"])]
    rows = [
        [
            own["table"],
            str(own["row"]),
            "extreme" if own["extreme"] else "bulk",
            "no" if own["held_out"] else "yes",
            *map(cell, own["outputs"]),
        ]
        for own in result["inputs"]
    ]
    blocks = [
        table(
            "In figures",
            "The paper calls all of them extreme. Orthrus trained on some, and Hydra on none.",
            header,
            {"": rows},
        )
    ]
    if sentences := kept_sentences():
        blocks.insert(
            0, table("The sentences", "As last run on this machine.", sentences[0], {"": sentences[1]}, prose=True)
        )
    about = (
        "regvar's Hydra on the paper's fourteen inputs. They are rows of Kotzias's Yelp set, whose text regvar does "
        "not ship: the command prints them with their outputs, and this page then shows them too."
    )
    return part("Tables 2 and 3", about, blocks)
