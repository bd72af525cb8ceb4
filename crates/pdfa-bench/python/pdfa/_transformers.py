"""A model of transformers as an engine: sequences of tokens in, the next token's logits out."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import torch
from transformers import DynamicCache

from ._errors import ModelError

DEFAULT_CACHE_MIB = 1024
# A forward pass reads at most so many tokens, old and new, unless one sequence alone has more.
MAX_TOKENS = 1 << 14


@dataclass
class Row:
    """A sequence to be run. `prefixes[i]` is a number that stands for `tokens[: i + 1]`."""

    tokens: list[int]
    prefixes: list[int]
    # The positions whose logits are wanted, each with its place in the batch.
    wanted: list[tuple[int, int]] = field(default_factory=list)
    # How many of its first tokens have their keys and values stored.
    start: int = 0


class Network:
    """Runs only the tokens that it has not seen, and many sequences in each pass."""

    def __init__(
        self, model: Any, tokenizer: Any, identity: str | None, cache_mib: int | None
    ) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ModelError(
                "the tokenizer must be a fast one, as AutoTokenizer gives by default"
            )
        if (
            getattr(model.config, "is_encoder_decoder", False)
            or not model.can_generate()
        ):
            raise ModelError(
                "the model must be a causal one, as AutoModelForCausalLM gives"
            )
        self.name = model.name_or_path or type(model).__name__
        self.identity = identity or self.name
        described = json.loads(tokenizer.backend_tokenizer.to_str())
        self.tokenizer = json.dumps(described | {"padding": None, "truncation": None})
        self.config = _tokenizer_config(model, tokenizer)
        self.context_window = getattr(model.config, "max_position_embeddings", None)

        self._model = model
        self._takes = inspect.signature(model.forward).parameters
        self._store = Store(
            (DEFAULT_CACHE_MIB if cache_mib is None else cache_mib) << 20
        )
        with self.serving(), torch.inference_mode():
            probe = model(input_ids=self._tensor([[0]]), use_cache=True)
        self.token_count: int = probe.logits.shape[-1]
        # Releases of transformers differ in this name.
        self._cache_name = "cache" if "cache" in self._takes else "past_key_values"
        cache = getattr(probe, self._cache_name, None)
        self._reuses = "position_ids" in self._takes and _has_plain_layers(cache)

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Turns dropout off for a job. Nothing is kept after it, since the weights may change."""
        training = [module for module in self._model.modules() if module.training]
        try:
            self._model.eval()
            yield
        finally:
            self._store.clear()
            for module in training:
                module.training = True

    def logits(self, batch: list[tuple[list[int], list[int]]]) -> Any:
        """The logits after each sequence, one row after another."""
        rows = _longest(batch)
        with torch.inference_mode():
            logits = torch.empty(
                len(batch), self.token_count, dtype=torch.float32, device="cpu"
            )
            if self._reuses:
                self._store.make_room()
                shared = os.path.commonprefix([row.prefixes for row in rows])
                if (
                    len(rows) > 1
                    and len(shared) > self._store.known(shared, len(shared)) + 1
                ):
                    # What all the rows start with, such as a new prompt, is run only once.
                    start = Row(rows[0].tokens[: len(shared)], list(shared))
                    start.start = self._store.known(shared, len(shared))
                    self._run([start], logits)
                for row in rows:
                    row.start = self._store.known(row.prefixes, min(row.wanted)[0])
            for group in _groups(rows):
                self._run(group, logits)
        return pa.array(logits.numpy().reshape(-1))

    def _run(self, rows: list[Row], logits: torch.Tensor) -> None:
        """One forward pass. Old tokens are padded on the left, and new ones on the right."""
        old = max(row.start for row in rows)
        new = max(len(row.tokens) - row.start for row in rows)
        tokens = [(row.tokens[row.start :] + [0] * new)[:new] for row in rows]
        inputs: dict[str, Any] = {
            "input_ids": self._tensor(tokens),
            "use_cache": self._reuses,
        }
        starts = self._tensor([[row.start] for row in rows])
        steps = torch.arange(old + new, device=starts.device)
        # No token looks to its right, so only the padding on the left needs a mask.
        inputs["attention_mask"] = (steps >= old - starts).long()
        if self._reuses:
            lasts = self._tensor([[len(row.tokens) - 1] for row in rows])
            inputs["position_ids"] = torch.minimum(starts + steps[:new], lasts)
            inputs[self._cache_name] = self._store.cache(rows, old)
        wanted = [
            (index, position - row.start - new, place)
            for index, row in enumerate(rows)
            for position, place in row.wanted
        ]
        if "logits_to_keep" in self._takes:
            inputs["logits_to_keep"] = max((-back for _, back, _ in wanted), default=1)
        output = self._model(**inputs)
        if wanted:
            indices, backs, places = (list(column) for column in zip(*wanted))
            logits[places] = output.logits[indices, backs].to("cpu", torch.float32)
        if self._reuses:
            self._store.add(rows, old, getattr(output, self._cache_name))

    def _tensor(self, rows: list[list[int]]) -> torch.Tensor:
        return torch.tensor(rows, device=self._model.device)


def _longest(batch: list[tuple[list[int], list[int]]]) -> list[Row]:
    """The sequences that no other one continues. A pass over those gives the logits of all."""
    rows: list[Row] = []
    covering: dict[int, Row] = {}
    lasts = {prefixes[-1] for _, prefixes in batch}
    for place in sorted(range(len(batch)), key=lambda place: -len(batch[place][0])):
        tokens, prefixes = batch[place]
        row = covering.get(prefixes[-1])
        if row is None:
            rows.append(row := Row(tokens, prefixes))
            covering |= dict.fromkeys(lasts.intersection(prefixes), row)
        row.wanted.append((len(tokens) - 1, place))
    return rows


def _groups(rows: list[Row]) -> Iterator[list[Row]]:
    """The rows of each pass. They have about as many new tokens, so that little is padding."""
    alike = defaultdict(list)
    for row in rows:
        alike[(len(row.tokens) - row.start - 1).bit_length()].append(row)
    for group in alike.values():
        size = max(1, MAX_TOKENS // max(len(row.tokens) for row in group))
        yield from (group[start : start + size] for start in range(0, len(group), size))


class Store:
    """The keys and values of each token that has been run, by the number of its prefix."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._slots: dict[int, int] = {}
        # Each layer's keys and then its values, as [slot, head, dimension], on that layer's device.
        self._pools: list[torch.Tensor] = []

    def clear(self) -> None:
        self._slots, self._pools = {}, []

    def make_room(self) -> None:
        """Starts again if the store is full."""
        if (
            len(self._slots) * sum(pool[0].nbytes for pool in self._pools)
            > self._most_bytes
        ):
            self.clear()

    def known(self, prefixes: Any, most: int) -> int:
        """How many of a sequence's first tokens are stored, up to `most`."""
        return next(
            (n for n in range(most, 0, -1) if prefixes[n - 1] in self._slots), 0
        )

    def cache(self, rows: list[Row], width: int) -> Any:
        """The keys and values of the rows' old tokens, padded on the left to this width."""
        cache = DynamicCache()
        if width:
            find = self._slots.__getitem__
            slots = torch.tensor(
                [
                    [0] * (width - it.start) + list(map(find, it.prefixes[: it.start]))
                    for it in rows
                ]
            )
            parts = [
                pool.index_select(0, slots.view(-1).to(pool.device))
                .unflatten(0, slots.shape)
                .transpose(1, 2)
                for pool in self._pools
            ]
            for layer, (keys, values) in enumerate(zip(parts[::2], parts[1::2])):
                cache.update(keys, values, layer)
        return cache

    def add(self, rows: list[Row], width: int, cache: Any) -> None:
        """Keeps the keys and values of the rows' new tokens, which follow `width` old ones."""
        fresh = {
            prefix: (index, width + step)
            for index, row in enumerate(rows)
            for step, prefix in enumerate(row.prefixes[row.start :])
            if prefix not in self._slots
        }
        if not fresh:
            return
        indices, steps = torch.tensor(list(fresh.values())).unbind(1)
        first, end = len(self._slots), len(self._slots) + len(fresh)
        parts = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        for at, part in enumerate(parts):
            added = part[indices, :, steps]
            if at == len(self._pools):
                self._pools.append(added.new_empty(0, *added.shape[1:]))
            if len(self._pools[at]) < end:
                larger = added.new_empty(end + end // 2, *added.shape[1:])
                larger[:first] = self._pools[at][:first]
                self._pools[at] = larger
            self._pools[at][first:end] = added
        self._slots |= zip(fresh, range(first, end))


def _has_plain_layers(cache: Any) -> bool:
    """Whether a model's cache is only keys and values, and no recurrent state."""
    plain = {"DynamicLayer", "DynamicSlidingWindowLayer"}
    layers = getattr(cache, "layers", []) if type(cache) is DynamicCache else []
    return bool(layers) and all(
        type(layer).__name__ in plain and layer.keys is not None for layer in layers
    )


def _tokenizer_config(model: Any, tokenizer: Any) -> str:
    """The special tokens and the chat template, as `tokenizer_config.json` has them."""
    config = {name: str(token) for name, token in tokenizer.special_tokens_map.items()}
    template = tokenizer.chat_template
    generation = model.generation_config
    return json.dumps(
        config
        | {
            "chat_template": template.get("default")
            if isinstance(template, dict)
            else template,
            "bos_token_id": generation.bos_token_id,
            "eos_token_id": generation.eos_token_id,
        }
    )
