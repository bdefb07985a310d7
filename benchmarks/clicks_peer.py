"""Times SAM 2.1 tiny's encoder and decoder at 1024 px on PyTorch, ONNX Runtime and OpenVINO.

Each runtime gets its default settings, so OpenVINO uses bfloat16 where the processor has it.
Reading and resizing the image, encoding the prompt and enlarging the mask are left out, in the
peer's favour.
"""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import openvino
import peer
import torch


class Part(torch.nn.Module):  # type: ignore[misc]
    """A function of the model, as a module that can be exported."""

    def __init__(self, model: Any, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Any) -> Any:
        return self.function(self.model, *inputs)


def encode(model: Any, pixels: Any) -> Any:
    fine, middle, coarse = model.vision_encoder(pixels).fpn_hidden_states
    return model.mask_decoder.conv_s0(fine), model.mask_decoder.conv_s1(middle), coarse


def decode(positions: Any, model: Any, fine: Any, middle: Any, coarse: Any, tokens: Any) -> Any:
    no_mask = model.prompt_encoder.no_mask_embed.weight.view(1, -1, 1, 1)
    return model.mask_decoder(coarse, positions, tokens, no_mask, True, [fine, middle])[:2]


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def on_each_runtime(part: Part, inputs: tuple[Any, ...], repeats: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder) / "part.onnx")
        torch.onnx.export(part.eval(), inputs, file, dynamo=False, opset_version=17)
        seconds = {"PyTorch": median_seconds(lambda: part(*inputs), repeats)}
        session = onnxruntime.InferenceSession(file)
        names = [given.name for given in session.get_inputs()]
        feed = {name: x.contiguous().numpy() for name, x in zip(names, inputs, strict=True)}
        seconds["ONNX Runtime"] = median_seconds(lambda: session.run(None, feed), repeats)
        compiled = openvino.Core().compile_model(file, "CPU")
        seconds["OpenVINO"] = median_seconds(lambda: compiled(feed), repeats)
    return seconds


def seconds() -> tuple[dict[str, float], dict[str, float]]:
    """The encoder's and the decoder's, by runtime."""
    model = peer.load()
    pixels = torch.randn(1, 3, peer.SIDE, peer.SIDE)
    decoder = Part(model, functools.partial(decode, model.get_image_wide_positional_embeddings()))
    one_click = torch.randn(1, 1, 2, 256)
    return (
        on_each_runtime(Part(model, encode), (pixels,), 5),
        on_each_runtime(decoder, (*encode(model, pixels), one_click), 40),
    )
