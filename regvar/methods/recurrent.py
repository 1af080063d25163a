"""The two GRU baselines. Their weights do not ship: `regvar train gru` makes them."""

from collections.abc import Sequence

from regvar.errors import RegvarError
from regvar.methods import Baseline, Outputs
from regvar.models.checkpoint import shipped_checkpoint, shipped_digest
from regvar.models.gru import MAX_TOKENS, gru_path, load_gru, tokens

BATCH = 64


def seq2seq() -> Baseline:
    return _load("seq2seq")


def paper_hydra() -> Baseline:
    return _load("paper-hydra")


def _load(kind: str) -> Baseline:
    advice = f"Run `regvar train gru {kind} SENTENCES`, which takes about 30 minutes on two cores."
    if not gru_path(kind).exists():
        raise RegvarError(f"The method {kind} needs training. {advice}")
    (model, training), shipped = load_gru(kind, gru_path(kind)), shipped_checkpoint()
    if kind == "paper-hydra" and training["orthrus"] != shipped_digest("orthrus"):
        raise RegvarError(f"The method {kind} learnt the code of another Orthrus. {advice}")

    def rewrite(texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
        """The source's region chooses the decoder, which is given λ·z."""
        z = shipped.orthrus.code(shipped.backbone(texts))
        regions, dilated = shipped.orthrus.is_extreme(z).tolist(), z * z.new_tensor(lams)[:, None]
        written: dict[int, str] = {}
        for extreme in (True, False):
            rows = [i for i, text in enumerate(texts) if regions[i] == extreme and 0 < len(tokens(text)) < MAX_TOKENS]
            for batch in (rows[start : start + BATCH] for start in range(0, len(rows), BATCH)):
                written |= dict(
                    zip(batch, model.write([texts[i] for i in batch], dilated[batch], extreme), strict=True)
                )
        return [written.get(i) or None for i in range(len(texts))]

    recipe = training["recipe"]
    return Baseline(f"{recipe['steps']:,} steps of {recipe['batch_size']} sentences", rewrite)
