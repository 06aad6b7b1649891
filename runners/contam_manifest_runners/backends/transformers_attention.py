"""Attention for many sequences packed into one row, plugged in through transformers' AttentionInterface.

All other layers treat tokens one by one, so they need no padding. Only attention must know whose token is
whose, and it keeps the keys and values itself, in two places for each layer:

- the *path* holds the prompt that is being read. Prompts come in sorted order, so each overwrites the
  last one from the point where they differ, and what they share is never computed again;
- a *row* holds one reply that is being generated, with a copy of its prompt.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention

_GROWTH = 128
# On a processor, one more call of the attention kernel costs about as much as this many padded positions.
_CALL_COST = 256


@dataclass(frozen=True)
class Span:
    """The positions of a prompt that one pass reads, and the row that then takes the prompt over."""

    begin: int
    end: int
    row: int | None = None


@dataclass(frozen=True)
class _Block:
    """Neighbouring rows that attend in one call, padded to the longest."""

    first: int
    last: int
    length: int

    @property
    def size(self) -> int:
        return (self.last - self.first) * self.length


def _blocks(positions: Sequence[int], most_padding: float) -> list[_Block]:
    blocks: list[_Block] = []
    for row, position in enumerate(positions):
        block = _Block(row, row + 1, position + 1)
        if blocks:
            joined = _Block(blocks[-1].first, block.last, max(blocks[-1].length, block.length))
            if joined.size - blocks[-1].size - block.size <= most_padding:
                blocks.pop()
                block = joined
        blocks.append(block)
    return blocks


@dataclass
class Memory:
    """Keys and values by layer, as tensors of (keys or values, row, head, position, feature)."""

    longest_prompt: int
    row_count: int
    paths: dict[int, torch.Tensor] = field(default_factory=dict)
    rows: dict[int, torch.Tensor] = field(default_factory=dict)

    def of(self, layer: int, fresh: torch.Tensor, row_length: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Return a layer's path and rows. Rows grow with the replies, which seldom reach their limit."""
        if layer not in self.paths:
            _, _, heads, _, features = fresh.shape
            self.paths[layer] = fresh.new_empty(2, 1, heads, self.longest_prompt, features)
            self.rows[layer] = fresh.new_empty(2, self.row_count, heads, 0, features)
        if (lacking := row_length - self.rows[layer].shape[3]) > 0:
            self.rows[layer] = pad(self.rows[layer], (0, 0, 0, lacking + _GROWTH))
        return self.paths[layer], self.rows[layer]

    def move_row(self, source: int, target: int, length: int) -> None:
        for rows in self.rows.values():
            rows[:, target, :, :length] = rows[:, source, :, :length]


class Pass:
    """One forward pass: a token for each of the first rows, at `positions`, and then the spans' tokens."""

    def __init__(self, memory: Memory, positions: Sequence[int], spans: Sequence[Span], device: Any) -> None:
        self._memory = memory
        self._spans = spans
        self._positions = torch.tensor(positions, dtype=torch.long, device=device)
        self._row_numbers = torch.arange(len(positions), device=device)
        self._blocks = _blocks(positions, _CALL_COST if device.type == "cpu" else math.inf)
        self._row_length = max([max(positions, default=-1) + 1, *(s.end for s in spans if s.row is not None)])
        self._masks: dict[tuple[Span | _Block, int | None], torch.Tensor] = {}

    def attend(
        self, layer: int, query: torch.Tensor, fresh: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        """Return (token, head, feature), for a query of (head, token, feature)."""
        path, rows = self._memory.of(layer, fresh, self._row_length)
        # Query heads that share a key head are stacked as further queries, so keys are not repeated.
        query = torch.unflatten(query, 0, (fresh.shape[2], -1))
        output = query.new_empty(query.shape[2], *query.shape[:2], query.shape[3])
        if done := len(self._positions):
            rows[:, self._row_numbers, :, self._positions] = fresh[:, 0, :, :done].permute(2, 0, 1, 3)
        for block in self._blocks:
            own = slice(block.first, block.last)
            keys, values = rows[:, own, :, : block.length]
            stacked, mask = query[:, :, own].permute(2, 0, 1, 3), self._mask(block, window, query)
            output[own] = scaled_dot_product_attention(stacked, keys, values, mask, scale=scale)
        for span in self._spans:
            own = slice(done, done := done + span.end - span.begin)
            path[:, :, :, span.begin : span.end] = fresh[:, :, :, own]
            keys, values = path[:, :, :, : span.end]
            stacked, mask = query[:, :, own].flatten(1, 2)[None], self._mask(span, window, query)
            mixed = scaled_dot_product_attention(stacked, keys, values, mask, scale=scale)
            output[own] = torch.unflatten(mixed[0], 1, (query.shape[1], -1)).permute(2, 0, 1, 3)
            if span.row is not None:
                rows[:, span.row, :, : span.end] = path[:, 0, :, : span.end]
        return output.flatten(1, 2)

    def _mask(self, part: Span | _Block, window: int | None, query: torch.Tensor) -> torch.Tensor:
        """Return what a span's or a block's queries may not see. All layers share it."""
        if (part, window) not in self._masks:
            if isinstance(part, _Block):
                own, length = self._positions[part.first : part.last, None, None, None], part.length
            else:
                own = torch.arange(part.begin, part.end, device=query.device).repeat(query.shape[1])[:, None]
                length = part.end
            distance = own - torch.arange(length, device=query.device)
            hidden = (distance < 0) | (distance >= (window or length))
            self._masks[part, window] = query.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        return self._masks[part, window]


def packed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packed_pass: Pass,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """The function that each attention layer calls, with the `packed_pass` that the model was given."""
    fresh = torch.stack((key, value))
    return packed_pass.attend(module.layer_idx, query[0], fresh, scaling, sliding_window)[None], None
