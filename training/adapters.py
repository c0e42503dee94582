"""Low-rank adapters (LoRA) on every linear layer of an encoder, and the loop that trains them."""

import random
import time

import torch
from torch.nn.functional import linear

TOKENS_IN_A_BATCH = 900


class Adapted(torch.nn.Module):
    def __init__(self, layer, rank):
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.down = torch.nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, states):
        return linear(states, self.weight, self.bias) + linear(linear(states, self.down), self.up)


def add_adapters(model, rank):
    """Only they and the model's classifier are then trained."""
    model.requires_grad_(False)
    model.classifier.requires_grad_(True)
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, torch.nn.Linear) and layer is not model.classifier:
                setattr(parent, name, Adapted(layer, rank))


def train(model, epochs, loss_of, rate):
    """Each epoch is a list of examples that have `ids`. `loss_of` takes a batch and the model's logits for it."""
    batches = [batch for examples in epochs for batch in _batches(examples)]
    trained = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches)))
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()  # Elsewhere it is four times slower than float32.
    began, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        ids, mask = _padded([each.ids for each in batch], model.config.pad_token_id)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            logits = model(input_ids=ids, attention_mask=mask).logits
        loss = loss_of(batch, logits.float())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % 100 == 0 or step == len(batches):
            recent, minutes = losses[-100:], (time.monotonic() - began) / 60
            print(f"step {step} of {len(batches)}: loss {sum(recent) / len(recent):.3f}, {minutes:.1f} min", flush=True)


def loss_of_any(logits, allowed, smoothing=0.01):
    """Cross-entropy for each row, where the right label is only known to be one of several."""
    chances = logits.log_softmax(-1)
    mask = torch.tensor([[label in own for label in range(logits.shape[-1])] for own in allowed])
    right = chances.masked_fill(~mask, -1e4).logsumexp(-1)
    return -(1 - smoothing) * right - smoothing * chances.mean(-1)


def _batches(examples):
    """Of like lengths, so that little is padding."""
    batches = [[]]
    for example in sorted(examples, key=lambda each: len(each.ids) * random.uniform(0.9, 1.1)):
        if len(example.ids) * len(batches[-1]) > TOKENS_IN_A_BATCH or len(batches[-1]) == 40:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def _padded(rows, padding):
    width = max(map(len, rows))
    ids = torch.tensor([row + [padding] * (width - len(row)) for row in rows])
    return ids, torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows])
