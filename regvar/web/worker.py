"""Imported once by the process that background jobs are forked from. The order of its lines matters."""

import os

os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # or two jobs spend each other's cores on waiting

import transformers.models.bert.modeling_bert  # noqa: F401

import regvar.evaluation.augmentation  # noqa: F401
