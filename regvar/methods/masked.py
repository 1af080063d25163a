"""Masked-LM substitution, after Kobayashi (2018): some words are hidden, and BERT fills in others."""

import re
from collections.abc import Sequence
from random import Random

import torch
from transformers import AutoModelForMaskedLM

from regvar.methods import Baseline, Outputs
from regvar.models.backbone import BATCH_TOKENS, length_batches, pad
from regvar.models.pretrained import load_pretrained

MODEL = "google-bert/bert-base-uncased"
SHARE, CHOICES, MAX_TOKENS = 0.15, 5, 256
PLAIN_WORD = re.compile(r"((?<![\w'’])[A-Za-z]+(?![\w'’]))")


def load() -> Baseline:
    model, tokenizer = load_pretrained(AutoModelForMaskedLM, MODEL)
    tokens = tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
    barred = torch.tensor([not re.fullmatch("[a-z]+", token or "") for token in tokens], device=model.device)

    @torch.no_grad()
    def rewrite(texts: Sequence[str], lams: Sequence[float], seed: int) -> Outputs:
        outputs: Outputs = [None] * len(texts)
        rows = []
        for row, text in enumerate(texts):
            rng, pieces = Random(f"{seed} {text}"), PLAIN_WORD.split(text)  # words stand at the odd places
            places = range(1, len(pieces), 2)
            hidden = sorted(rng.sample(places, min(max(1, round(SHARE * len(places))), len(places))))
            ids = tokenizer("".join(tokenizer.mask_token if i in hidden else p for i, p in enumerate(pieces))).input_ids
            if 0 < ids.count(tokenizer.mask_token_id) == len(hidden) and len(ids) <= MAX_TOKENS:
                rows.append((row, pieces, hidden, ids, rng))
        for batch in length_batches([len(row[3]) for row in rows], BATCH_TOKENS):
            ids, mask = pad([rows[i][3] for i in batch], tokenizer.pad_token_id)
            logits = model(input_ids=ids, attention_mask=mask).logits[ids == tokenizer.mask_token_id]
            odds, choices = logits.masked_fill(barred, -torch.inf).softmax(dim=1).topk(CHOICES + 1)
            offers = zip(odds.tolist(), choices.tolist(), strict=True)
            for row, pieces, hidden, _, rng in (rows[i] for i in batch):
                for place in hidden:
                    others = {
                        tokens[t]: p for p, t in zip(*next(offers), strict=True) if tokens[t] != pieces[place].lower()
                    }
                    word = rng.choices(list(others), list(others.values()))[0]
                    pieces[place] = word.capitalize() if pieces[place].istitle() else word
                outputs[row] = "".join(pieces)
        return outputs

    return Baseline(MODEL.rpartition("/")[2], rewrite)
