"""Three public models that judge paraphrases. They take no part in training or in the guard."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

from regvar.models.backbone import length_batches, pad
from regvar.models.pretrained import device, load_pretrained

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTAILMENT = "facebook/bart-large-mnli"
FLUENCY = "openai-community/gpt2"
BATCH_CHARACTERS, BATCH_TOKENS = 2000, 500


@cache
def _judge(name: str) -> tuple[Any, Any]:
    return load_pretrained(AutoModelForCausalLM if name == FLUENCY else AutoModelForSequenceClassification, name)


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
    """Whether each side of a pair entails the other. A copy does, unasked."""
    standing = [(a, b) for a, b in dict.fromkeys(pairs) if a != b]
    for _ in range(2):
        verdicts = zip(standing, _verdicts(ENTAILMENT, standing), strict=True)
        standing = [(b, a) for (a, b), verdict in verdicts if verdict == "entailment"]
    passed = set(standing)
    return [a == b or (a, b) in passed for a, b in pairs]


@torch.no_grad()
def perplexities(texts: Sequence[str]) -> list[float]:
    """For each token, after the mark that starts a document."""
    model, tokenizer = _judge(FLUENCY)
    rows = tokenizer([tokenizer.bos_token + text for text in texts], truncation=True).input_ids
    found = torch.zeros(len(rows), device=device())
    for batch in length_batches([len(row) for row in rows], BATCH_TOKENS):
        ids, mask = pad([rows[i] for i in batch], 0)
        log_p = model(input_ids=ids[:, :-1]).logits.log_softmax(dim=2).gather(2, ids[:, 1:, None])[..., 0]
        found[batch] = (-(log_p * mask[:, 1:]).sum(dim=1) / mask[:, 1:].sum(dim=1)).exp()
    return found.tolist()
