"""SAM 2.1 as published, on transformers. Needs the environment in tests/environments/peers.yml."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2VideoModel
from transformers.models.sam2 import modeling_sam2

SIDE = 1024
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


def _attend_once(self: Any, hidden_states: Any, **_: Any) -> Any:
    """Stands in for transformers' encoder attention, which also computes a matrix that it drops."""
    query, key, value = self.qkv(hidden_states).chunk(3, dim=-1)
    query = modeling_sam2.do_pool(query, self.query_stride)
    by_head = [
        part.flatten(1, 2).unflatten(2, (self.num_attention_heads, -1)).transpose(1, 2)
        for part in (query, key, value)
    ]
    attended = torch.nn.functional.scaled_dot_product_attention(*by_head)
    return self.proj(attended.transpose(1, 2).reshape(query.shape))


def load(size: str = "tiny", *, patched: bool = True) -> Any:
    """The video model, which holds the image model too. Unpatched, it is slower but untouched."""
    torch.set_grad_enabled(False)
    if patched:
        modeling_sam2.Sam2MultiScaleAttention.forward = _attend_once
    return Sam2VideoModel.from_pretrained(f"facebook/sam2.1-hiera-{size}").eval()


def normalized(rgb: NDArray[np.uint8]) -> Any:
    """A SIDE by SIDE image as the encoder's [1, 3, SIDE, SIDE] input."""
    pixels = (torch.tensor(rgb) / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
    return pixels.permute(2, 0, 1)[None].contiguous()
