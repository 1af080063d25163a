"""Back-translation (Shleifer 2019): into German and back, greedily, so there is one output for a text."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from regvar.errors import RegvarError
from regvar.methods import Baseline, Outputs
from regvar.models.backbone import length_batches, pad
from regvar.models.pretrained import load_pretrained

# Each leg is a model and its prompt.
MARIAN = (("Helsinki-NLP/opus-mt-en-de", ""), ("Helsinki-NLP/opus-mt-de-en", ""))
STAND_IN = (
    ("google-t5/t5-small", "translate English to German: "),
    ("google/flan-t5-base", "translate German to English: "),
)
MAX_TOKENS, BATCH_TOKENS = 256, 1200


def load() -> Baseline:
    with suppress(RegvarError):
        return round_trip(MARIAN)
    return round_trip(STAND_IN, ", in place of Marian")


def round_trip(legs: Sequence[tuple[str, str]], remark: str = "") -> Baseline:
    translators = [(*load_pretrained(AutoModelForSeq2SeqLM, name), prompt) for name, prompt in legs]

    def rewrite(texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
        outputs: Outputs = list(texts)
        for translator in translators:
            outputs = _translated(outputs, *translator)
        return outputs

    out, back = (name.rpartition("/")[2] for name, _ in legs)
    return Baseline(f"{out} out and {back} back{remark}", rewrite)


@torch.no_grad()
def _translated(texts: Outputs, model: Any, tokenizer: Any, prompt: str) -> Outputs:
    """A text that is too long, or whose translation does not end, gets none: nothing is cut."""
    rows = [
        (i, ids)
        for i, text in enumerate(texts)
        if text and len(ids := tokenizer(prompt + text).input_ids) <= MAX_TOKENS
    ]
    outputs: Outputs = [None] * len(texts)
    for batch in length_batches([len(ids) for _, ids in rows], BATCH_TOKENS):
        ids, mask = pad([rows[i][1] for i in batch], tokenizer.pad_token_id)
        limits = [max(len(rows[i][1]) + 8, int(1.3 * len(rows[i][1]))) for i in batch]
        written = model.generate(
            ids, attention_mask=mask, num_beams=1, do_sample=False, max_new_tokens=max(limits), forced_eos_token_id=None
        )
        for i, tokens, limit in zip(batch, written.tolist(), limits, strict=True):
            if tokenizer.eos_token_id in tokens[1 : limit + 1]:
                outputs[rows[i][0]] = tokenizer.decode(tokens, skip_special_tokens=True).strip() or None
    return outputs
