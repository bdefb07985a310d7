"""Times SAM 2.1 tiny's own video tracker at full memory."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import peer
import torch
from PIL import Image
from transformers import Sam2VideoInferenceSession

TOKENS_A_FRAME = (peer.SIDE // 16) ** 2


def _pixels(path: Path) -> Any:
    image = Image.open(path).convert("RGB").resize((peer.SIDE, peer.SIDE))
    return peer.normalized(np.array(image))


def seconds_a_frame(model: Any, frames: list[Path], seed: Path, most: int, budget: float) -> float:
    """The fastest of `most` frames, or of as many as fit in `budget` seconds, but at least two.

    Left alone, the tracker's memory takes 16 frames to fill. Here it is filled at once with copies
    of the seed's entry, which changes no tensor's size, and a check shows that it is full. Loading,
    decoding, resizing and writing are not timed, all in the peer's favour.
    """
    ids = np.array(Image.open(seed).resize((peer.SIDE, peer.SIDE), Image.Resampling.NEAREST))
    session = Sam2VideoInferenceSession(dtype=torch.float32)
    for animal in map(int, np.unique(ids[ids > 0])):
        mask = torch.tensor(ids == animal)[None, None]
        session.add_mask_inputs(session.obj_id_to_idx(animal), 0, mask)
        session.obj_with_new_inputs.append(animal)
    model(session, frame_idx=0, frame=_pixels(frames[0]))

    filled = model.config.max_object_pointers_in_encoder
    for outputs in session.output_dict_per_obj.values():
        entry = outputs["cond_frame_outputs"][0]
        outputs["non_cond_frame_outputs"].update(dict.fromkeys(range(1, filled), entry))

    memories: list[int] = []
    hook = model.memory_attention.register_forward_pre_hook(
        lambda _module, _arguments, named: memories.append(len(named["memory"]) // TOKENS_A_FRAME),
        with_kwargs=True,
    )
    times: list[float] = []
    for index, path in enumerate(frames[1 : most + 1], start=filled):
        if len(times) >= 2 and sum(times) > budget:
            break
        pixels = _pixels(path)
        start = time.perf_counter()
        model(session, frame_idx=index, frame=pixels)
        times.append(time.perf_counter() - start)
    hook.remove()
    if memories != [model.num_maskmem] * len(times) * session.get_obj_num():
        raise RuntimeError(f"The peer's memory was not full: it held {memories} frames")
    return min(times)
