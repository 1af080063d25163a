"""Two public models that judge paraphrases. They take no part in training or in the guard."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from regvar.models.backbone import length_batches
from regvar.models.pretrained import device, load_pretrained

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTAILMENT = "facebook/bart-large-mnli"
BATCH_CHARACTERS = 2000


@cache
def _judge(name: str) -> tuple[Any, Any]:
    return load_pretrained(AutoModelForSequenceClassification, name)


@torch.no_grad()
def _verdicts(name: str, inputs: Sequence[tuple[str, ...]]) -> list[str]:
    verdicts = [""] * len(inputs)
    for batch in length_batches([sum(map(len, texts)) for texts in inputs], BATCH_CHARACTERS):
        model, tokenizer = _judge(name)
        columns = [list(column) for column in zip(*(inputs[i] for i in batch), strict=True)]
        tokens = tokenizer(*columns, padding=True, truncation=True, return_token_type_ids=False, return_tensors="pt")
        for i, verdict in zip(batch, model(**tokens.to(device())).logits.argmax(dim=1).tolist(), strict=True):
            verdicts[i] = model.config.id2label[verdict].lower()
    return verdicts


def sentiments(texts: Sequence[str]) -> list[str]:
    """For each text, "positive" or "negative"."""
    return _verdicts(SENTIMENT, [(text,) for text in texts])


def same_meaning(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """Whether each side of a pair entails the other."""
    verdicts = _verdicts(ENTAILMENT, [*pairs, *((b, a) for a, b in pairs)])
    return [verdicts[i] == verdicts[i + len(pairs)] == "entailment" for i in range(len(pairs))]
