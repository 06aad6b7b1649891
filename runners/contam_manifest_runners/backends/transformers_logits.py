"""From logits to log-probabilities and to the next token."""

from collections.abc import Sequence

import torch

from contam_manifest.errors import RunError
from contam_manifest_runners.backends.local_jobs import NOT_A_NUMBER, Job

_ROWS_AT_ONCE = 64


def logprobs_of(logits: torch.Tensor, targets: Sequence[int]) -> list[float]:
    """Return the log-probability of one target for each row of logits."""
    columns = torch.tensor(list(targets), dtype=torch.long, device=logits.device)[:, None]
    pairs = zip(torch.split(logits, _ROWS_AT_ONCE), torch.split(columns, _ROWS_AT_ONCE), strict=True)
    return torch.cat(
        [rows.float().log_softmax(-1).gather(1, wanted)[:, 0] for rows, wanted in pairs]
    ).tolist()


def next_tokens(logits: torch.Tensor, jobs: Sequence[Job]) -> list[int]:
    """Return each job's next token: the likeliest, or a sample from the whole distribution."""
    highest, likeliest = logits.max(-1)
    if not highest.isfinite().all():
        raise RunError(NOT_A_NUMBER)
    return [
        _sample(logits[row], job) if job.request.temperature > 0 else token
        for row, (job, token) in enumerate(zip(jobs, likeliest.tolist(), strict=True))
    ]


def _sample(logits: torch.Tensor, job: Job) -> int:
    # Gumbel-max: rounding changes the result only in a near tie, whereas it shifts all of a cumulative sum.
    # The generator reads 32 bits of its seed; the odd multiplier keeps one job's steps apart.
    generator = torch.Generator().manual_seed((job.seed + 0x9E3779B1 * len(job.generated)) % 2**32)
    noise = -torch.rand(len(logits), generator=generator, dtype=torch.float64).log_().neg_().log_()
    return int((logits.cpu().double() + job.request.temperature * noise).argmax())
