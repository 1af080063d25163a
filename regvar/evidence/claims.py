"""Each claim of the two papers, with the verdict that the results give it. It loads no model."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from regvar.errors import RegvarError
from regvar.files import EVIDENCE

HOLDS, FAILS, UNTESTABLE = "holds", "does not hold", "not testable here"
MAX_CHANGED = 0.01  # of the extremes, for "does not change"
NEAR_ERROR = 0.01  # for "as accurate"
MAX_REJECTED = 0.25  # beyond the prior's own share. Ten splits cannot tell less
NEAR, NEAR_TASKS, NEAR_TRAINED = 3.0, 8, 2.0  # points and tasks for "reproduces"; points for "not much more"
PUBLISHED_AS = {
    "boe-mean": "BOE",
    "boe": "BOE",
    "borep": "BOREP",
    "borep-relu": "BOREP",
    "bilstm": "RandLSTM",
    "esn": "ESN",
}

Result = dict[str, Any]
Finding = tuple[str, bool | None, str]  # the claim, whether it holds, and why


@dataclass(frozen=True)
class Claim:
    part: str  # the name of its JSON file
    text: str
    verdict: str
    reason: str


def read_results(folder: Path) -> dict[str, Result]:
    """Those that are there, by name, with the published figures."""
    results = {}
    for path in (folder / f"{name}.json" for name in (*FINDINGS, "prior", "tables")):
        if path.exists():
            try:
                results[path.stem] = json.loads(path.read_text("utf-8"))
            except ValueError:
                raise RegvarError(f"{path} is damaged. Run its part of `regvar evaluate` again.") from None
    if not results:
        raise RegvarError(f"{folder} has no results. Write some there with `regvar evaluate paper` or `senteval`.")
    return results | {"published": json.loads((EVIDENCE / "published.json").read_text("utf-8"))}


def claims(results: dict[str, Result]) -> list[Claim]:
    return [
        Claim(part, text, {True: HOLDS, False: FAILS, None: UNTESTABLE}[holds], reason)
        for part, findings in FINDINGS.items()
        if part in results
        for text, holds, reason in findings(results[part], results["published"])
    ]


def markdown(results: dict[str, Result]) -> str:
    rows = [f"| {c.text} | **{c.verdict.capitalize()}** | {c.reason} |" for c in claims(results)]
    return "\n".join(["| Claim | Verdict | Why |", "|---|---|---|", *rows])


def shown(figure: Result | None, digits: int = 2, scale: float = 1, sign: str = "", interval: bool = True) -> str:
    """A value, and its interval in brackets."""
    if not figure or figure["value"] is None:
        return "–"
    ends = figure.get("interval") if interval else None
    numbers = [f"{scale * value:{sign}.{digits}f}".replace("-", "−") for value in (figure["value"], *(ends or ()))]
    return numbers[0] + (f" ({numbers[1]} to {numbers[2]})" if ends else "")


def _points(figure: Result) -> str:
    return shown(figure, 1, 100, "+")


def _above_zero(figure: Result) -> bool:
    return bool(figure["interval"]) and figure["interval"][0] > 0


def _within(figure: Result, band: list[float]) -> bool:
    return figure["value"] is not None and band[0] <= figure["value"] <= band[1]


def _toy(toy: Result, _: Result) -> Iterator[Finding]:
    shares, band = toy["rarer_label_among_extremes"], toy["prior_hill_alpha"]
    yield (
        "On the toy, the learnt norm picks extremes with more balanced labels than the rank transform (Figure 2)",
        _above_zero(toy["gain_in_balance"]),
        f"The rarer label has {shares['norm']['value']:.0%} of them against {shares['rank']['value']:.0%}: "
        f"{_points(toy['gain_in_balance'])} points",
    )
    yield (
        "On the toy, the code converges to the logistic law",
        _within(toy["hill_alpha"], band),
        f"Hill's α is {shown(toy['hill_alpha'])}; the prior gives {band[0]:.2f} to {band[1]:.2f}",
    )


def _classification(result: Result, _: Result) -> Iterator[Finding]:
    sets, quarter = result["sets"], result["tail_shares"].index(0.25)

    def each(describe: Callable[[Result], str]) -> str:
        return "; ".join(f"{name.capitalize()} {describe(own)}" for name, own in sets.items())

    def counted(model: str, region: str) -> tuple[int, int]:
        counts = [own["recipes"]["paper"]["changed"][model][region] for own in sets.values()]
        return sum(count["changed"] for count in counts), sum(count["rows"] for count in counts)

    first = next(iter(sets.values()))["prior"]
    alphas = " to ".join(f"{end:.2f}" for end in first["hill"][quarter])
    for name, text, wanted in (
        ("encoder", "BERT's own vectors lack the heavy tail that the theory needs", False),
        ("paper", "Orthrus's code has the prior's heavy tail", True),
    ):
        found = [_within(own["tails"][name]["hill"][quarter], own["prior"]["hill"][quarter]) for own in sets.values()]
        values = each(lambda own, name=name: shown(own["tails"][name]["hill"][quarter], 1))  # type: ignore[misc]
        yield text, all(inside == wanted for inside in found), f"Hill's α: {values}. The prior gives {alphas}"
    rates = [own["tails"]["paper"]["rejected"] for own in sets.values()]
    yield (
        "Among its extremes, the angle is independent of the radius",
        max(rates) <= first["rejected"] + MAX_REJECTED,
        f"A permutation test rejects that in {' and '.join(f'{rate:.0%}' for rate in rates)} of the splits of "
        f"{' and '.join(map(str.capitalize, sets))}, and in {first['rejected']:.0%} of samples from the prior",
    )
    for region, rows in (("all", "all test rows"), ("extreme", "the extremes")):
        gains = each(lambda own, region=region: _points(own["recipes"]["paper"]["gain"][region]))  # type: ignore[misc]
        holds = all(_above_zero(own["recipes"]["paper"]["gain"][region]) for own in sets.values())
        yield f"Orthrus beats an MLP on {rows} (Figures 3 and 6)", holds, f"Its gain in points: {gains}"
    yield (
        "regvar's default recipe, on one split alone, is as accurate as its MLP",
        all(own["recipes"]["default"]["gain"]["all"]["value"] > -NEAR_ERROR for own in sets.values()),
        f"Its gain in points: {each(lambda own: _points(own['recipes']['default']['gain']['all']))}",
    )
    (moved, extremes), (drifted, bulk) = counted("orthrus", "extreme"), counted("orthrus", "bulk")
    yield (
        "With no constraint, C_ext learns to ignore dilation (Figures 4 and 7)",
        moved <= MAX_CHANGED * extremes,
        f"{moved:,} of {extremes:,} extremes change label for some λ up to 20",
    )
    plain = counted("mlp", "extreme")[0] + counted("mlp", "bulk")[0]
    yield (
        "Dilation changes the answers of C_bulk and of the MLP",
        drifted > 0 and plain > 0,
        f"{drifted:,} of {bulk:,} bulk rows change label, and under the MLP {plain:,} of {extremes + bulk:,} rows",
    )
    yield (
        "The extremes' affect scores are more widely spread than the bulk's (Figure 8)",
        all(_above_zero(end["wider_by"]) for own in sets.values() for end in own["affect"]["paper"].values()),
        f"The largest {result['lexicon']} score's standard deviation is wider by: "
        + each(lambda own: shown(own["affect"]["paper"]["largest"]["wider_by"], sign="+"))
        + ". The smallest's: "
        + each(lambda own: shown(own["affect"]["paper"]["smallest"]["wider_by"], sign="+")),
    )


def _ablations(result: Result, _: Result) -> Iterator[Finding]:
    variants = result["variants"]
    without, random = variants["paper, no adversary"], variants["paper, random encoder"]
    yield (
        "The adversary makes the tail heavier",
        _above_zero(without["added_alpha"]),
        f"Without it, Hill's α moves by {shown(without['added_alpha'], sign='+')} "
        f"from {shown(variants['paper']['hill_alpha'], interval=False)}",
    )
    yield (
        "Orthrus owes its accuracy to a trained encoder (the random-encoder paper's control)",
        _above_zero(random["added_loss"]),
        f"With random layers of the same shape, its error moves by {_points(random['added_loss'])} points",
    )


def _generation(result: Result, _: Result) -> Iterator[Finding]:
    def f1(scores: Result, setting: str, key: str) -> Result:
        return scores[setting]["all rows"]["all"][key]

    methods, budget = (
        result["methods"],
        "Our GRUs have a small fraction of its training",
    )
    yield (
        "People rate Hydra's sentiment and cohesion above the baselines' (Table 1a)",
        None,
        "It needs people: see Study",
    )
    yield "The paper's Hydra has the best F1 and distinct-n (Table 1b), and stutters past λ = 1.5", None, budget
    names = {
        "eda": ("EDA raises fastText's F1 (Table 1b)", "unguarded"),
        "hydra": ("regvar's Hydra raises fastText's F1", "guarded"),
    }
    for name, (text, variant) in names.items():
        if name in methods:
            scores = methods[name][variant]["fasttext"]
            reason = f"Over duplicated rows: {_points(f1(scores, 'converged', 'gain'))} points"
            if "defaults" in scores and name == "eda":
                before, after = f1(result["unaugmented"], "defaults", "f1"), f1(scores, "defaults", "f1")
                reason += (
                    f". With fastText's default five passes it goes from {before['value']:.2f} to "
                    f"{after['value']:.2f}, but duplicated rows reach "
                    f"{f1(scores, 'defaults', 'duplicated')['value']:.2f}"
                )
            yield text, _above_zero(f1(scores, "converged", "gain")), reason
    same, other = (result["other_codes"][name]["differs"] for name in ("same label", "other label"))
    yield (
        "What regvar's Hydra writes depends on the code",
        other["value"] > 0.5,
        f"With no guard, another sentence's code changes {same['value']:.0%} of the outputs if it has the same label, "
        f"and {other['value']:.0%} if it has the other",
    )


def _senteval(result: Result, published: Result) -> Iterator[Finding]:
    tasks, theirs = published["random_encoders"]["tasks"], published["random_encoders"]["table_1"]
    if list(result["tasks"]) != tasks or not set(PUBLISHED_AS) <= set(result["scores"]):
        return
    ours = {name: [mean(own[task]) for task in tasks] for name, own in result["scores"].items()}
    average = {name: mean(values) for name, values in (ours | theirs).items()}
    for name, title in (("boe-mean", "BOE with mean pooling"), ("borep", "BOREP")):
        gaps = {task: a - b for task, a, b in zip(tasks, ours[name], theirs[PUBLISHED_AS[name]], strict=True)}
        far = ", ".join(f"{task} {gap:+.1f}" for task, gap in gaps.items() if abs(gap) > NEAR).replace(" -", " −")
        near = sum(abs(gap) <= NEAR for gap in gaps.values())
        reason = f"Within {NEAR:g} points on {near} of 10 tasks" + (f"; not on {far}" if far else "")
        yield f"{title} scores as published", near >= NEAR_TASKS, reason
    boe = max(average["boe"], average["boe-mean"])
    yield (
        "A random projection beats the bag of embeddings",
        average["borep"] > boe,
        (f"Mean of the ten tasks: {average['borep']:.1f} against {boe:.1f}"),
    )
    random = {PUBLISHED_AS[name]: average[name] for name in ("borep", "bilstm", "esn")}
    best = max(random, key=random.__getitem__)
    yield (
        "The echo state network is the best random encoder",
        best == "ESN",
        (", ".join(f"{name} {value:.1f}" for name, value in random.items()) + ". Ours are not tuned for each task"),
    )
    for text, rival, margin in (
        ("InferSent gains little over random encoders", "InferSent-3", NEAR_TRAINED),
        ("SkipThought is on average worse than they are", "SkipThought-LN", 0),
    ):
        each_best = mean(max(ours[name][i] for name in PUBLISHED_AS) for i in range(len(tasks)))
        reason = (
            f"Its published mean is {average[rival]:.1f}; that of our best random encoder on each task, {each_best:.1f}"
        )
        yield text, average[rival] - each_best <= margin, reason
    dims = list(result["sweep"])
    ends = [{task: mean(scores) for task, scores in result["sweep"][dim].items()} for dim in (dims[0], dims[-1])]
    yield (
        "Random encoders gain from more dimensions",
        all(ends[1][task] > ends[0][task] for task in ends[0]),
        (
            f"BOREP from {int(dims[0]):,} to {int(dims[-1]):,}: "
            + "; ".join(f"{task} {ends[0][task]:.1f} to {ends[1][task]:.1f}" for task in ends[0])
        ),
    )
    yield "A random projection harms InferSent and SkipThought", None, "We have only their published figures"


FINDINGS: dict[str, Callable[[Result, Result], Iterator[Finding]]] = {
    "toy": _toy,
    "classification": _classification,
    "ablations": _ablations,
    "generation": _generation,
    "senteval": _senteval,
}
