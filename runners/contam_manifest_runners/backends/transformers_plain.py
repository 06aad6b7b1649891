"""The path for any architecture: the library's own attention and cache, on batches that need no padding."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch

from contam_manifest_runners.backends.local_jobs import Job
from contam_manifest_runners.backends.transformers_logits import logprobs_of, next_tokens

_BATCH_TOKENS = 4096


def run_plain(model: Any, jobs: Sequence[Job], batch_size: int | None) -> Iterator[Job]:
    """Yield the jobs batch by batch. Only prompts of one length share a batch."""
    for (scores, length), group in groupby(sorted(jobs, key=_shape), key=_shape):
        equals = list(group)
        size = batch_size or max(1, _BATCH_TOKENS // (length + max(job.room for job in equals)))
        for first in range(0, len(equals), size):
            batch = equals[first : first + size]
            tokens = torch.tensor([list(job.prompt.tokens) for job in batch], device=model.device)
            (_score if scores else _generate)(model, batch, tokens)
            yield from batch


def _shape(job: Job) -> tuple[bool, int]:
    return job.scores, len(job.prompt.tokens)


@torch.inference_mode()
def _score(model: Any, batch: Sequence[Job], tokens: torch.Tensor) -> None:
    options = {"use_cache": False, "logits_to_keep": max(job.room for job in batch)}
    if "logits_to_keep" not in inspect.signature(model.forward).parameters:
        del options["logits_to_keep"]
    for job, logits in zip(batch, model(input_ids=tokens[:, :-1], **options).logits, strict=True):
        job.logprobs = logprobs_of(logits[-job.room :], job.prompt.tokens[job.prompt.start :])


@torch.inference_mode()
def _generate(model: Any, batch: Sequence[Job], tokens: torch.Tensor) -> None:
    """Let `generate` keep the cache, whose kind depends on the model, but choose tokens and stops here."""
    done = [False] * len(batch)

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        forced = torch.full_like(logits, -torch.inf)
        for row, token in enumerate(next_tokens(logits, batch)):
            forced[row, token] = 0
            done[row] = done[row] or batch[row].push(token)
        return forced

    model.generate(
        input_ids=tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=max(job.room for job in batch),
        logits_processor=[choose],
        stopping_criteria=[lambda *_, **__: torch.tensor(done, device=tokens.device)],
    )
