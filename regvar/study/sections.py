"""A report in words and tables of text, which the command prints and the page draws."""

from dataclasses import dataclass, field
from typing import Any

Figures = dict[str, Any]

WHO = {
    "passed": "raters who have not failed the attention checks",
    "finished": "raters who finished and passed the attention checks",
    "all": "all raters, whether or not they passed the attention checks",
}


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


def sections(report: Figures) -> list[Section]:
    found = [_progress(report)]
    if results := report["results"]:
        found += [_table(report), *([_differences(report)] if results["differences"] else []), _agreement(results)]
    else:
        found.append(Section("Results", f"None yet: there is no rating from {WHO[report['include']]}."))
    return [*found, *([_raters(report)] if report["raters"] else []), design(report)]


def design(report: Figures) -> Section:
    plan = report["plan"]
    rows = [
        ["coverage", ", ".join(f"{name} {count}/{report['sources']}" for name, count in report["covered"].items())],
        ["raters", f"{plan['raters']}, each with up to {report['quota']} sentences and {plan['checks']} checks"],
        ["ratings per item", str(plan["ratings_per_item"])],
        ["questions", ", ".join(question["name"] for question in report["questions"])],
        ["seed", str(plan["seed"])],
        ["created", report["created"]],
        *map(list, report["provenance"].items()),
    ]
    return Section("Design", " ".join(report["notes"]), ["Setting", "Value"], rows)


def _progress(report: Figures) -> Section:
    note = (
        "{ratings:,} of {ratings_wanted:,} ratings; {items_complete:,} of {items:,} items complete; "
        "{ratings_unassigned:,} ratings still need a rater. Raters: {finished} finished, {rating} rating, "
        "{abandoned} abandoned, {erased} erased; {excluded} failed the attention checks."
    )
    return Section("Progress", note.format(**report["progress"]))


def _table(report: Figures) -> Section:
    questions = [question["name"] for question in report["questions"]]
    rows = [
        [
            method,
            *(_estimate(shares[question]) for question in questions),
            f"{report['covered'][method]}/{report['sources']}",
            str(shares[questions[0]]["ratings"]),
        ]
        for method, shares in report["results"]["table"].items()
    ]
    note = (
        f'From {WHO[report["include"]]}. The share of "yes"; for sentiment, of answers that match the source\'s '
        "label. Each method is scored on the sources that it covered. The 95% intervals allow for repeated raters "
        "and sources, and need two of each."
    )
    return Section("Table 1a", note, ["Method", *map(str.capitalize, questions), "Covered", "Ratings"], rows)


def _differences(report: Figures) -> Section:
    found = report["results"]["differences"]
    rows = [
        [row["question"], f"{row['first']} − {row['second']}", _estimate(row, "+"), _p(row), str(row["sources"])]
        for row in found
    ]
    note = (
        f"On the {report['shared_sources']} sources that every method covered, where both have ratings. Corrected for "
        f"{len(found)} comparisons: the 95% intervals by Bonferroni's method, p by Holm's."
    )
    return Section("Paired differences", note, ["Question", "Methods", "Difference", "p", "Sources"], rows)


def _agreement(results: Figures) -> Section:
    rows = [
        [name, f"undefined: {row['why']}" if row["why"] else f"{row['alpha']:.3f}", str(row["items"])]
        for name, row in results["agreement"].items()
    ]
    note = "Krippendorff's alpha (nominal), on items with at least two ratings: 1 is perfect, 0 is chance."
    return Section("Agreement", note, ["Question", "Alpha", "Items"], rows)


def _raters(report: Figures) -> Section:
    rows = [
        [
            row["rater"],
            row["status"] + (", excluded" if row["excluded"] else ""),
            f"{row['rated']}/{row['assigned']}",
            str(row["checks_failed"]),
            f"{row['seconds'] / 60:.1f}",
        ]
        for row in sorted(report["raters"], key=lambda row: -row["checks_failed"])
    ]
    note = "Those who failed a check come first. An excluded rater's answers are kept."
    return Section("Raters", note, ["Pseudonym", "Status", "Rated", "Checks failed", "Minutes"], rows)


def _estimate(figures: Figures, sign: str = "") -> str:
    if figures["value"] is None:
        return "no ratings"
    bounds = ", ".join(f"{bound:{sign}z.2f}" for bound in figures["interval"] or ())
    return f"{figures['value']:{sign}z.2f} [{bounds or 'no interval'}]"


def _p(row: Figures) -> str:
    if row["p_holm"] is None:
        return "undefined"
    return "< 0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}"
