"""Compares sam2_probe with transformers, and prints the IoU of each mask as JSON.

Runs in the peers' environment: sam2_reference.py PROBE SIZE PRECISIONS JOB.npz
JOB holds `frames` (uint8, 1024 by 1024), and either `clicks` (rows of x, y, positive) for the
first frame or a `seed` mask to track from it.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from transformers import Sam2Model, Sam2VideoInferenceSession

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
import peer


def click(size, frames, clicks):
    model = Sam2Model.from_pretrained(f"facebook/sam2.1-hiera-{size}").eval()
    features = model.get_image_embeddings(peer.normalized(frames[0]))
    masks = []
    for count in range(1, len(clicks) + 1):
        so_far = torch.tensor(clicks[None, None, :count])
        output = model(
            image_embeddings=features,
            input_points=so_far[..., :2],
            input_labels=so_far[..., 2].int(),
            input_masks=masks[-1][None, None] if masks else None,
            multimask_output=not masks,
        )
        masks.append(output.pred_masks[0, 0, output.iou_scores.argmax()])
    return masks


def track(size, frames, seed):
    model = peer.load(size)
    session = Sam2VideoInferenceSession(
        video_height=peer.SIDE, video_width=peer.SIDE, dtype=torch.float32
    )
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, torch.tensor(seed > 0)[None, None].float())
    session.obj_with_new_inputs = [1]
    outputs = [model(session, frame=peer.normalized(frame)) for frame in frames]
    return [output.pred_masks[0, 0] for output in outputs[1:]]


def iou(a, b):
    a, b = (
        torch.nn.functional.interpolate(torch.as_tensor(x)[None, None], peer.SIDE, mode="bilinear")
        > 0
        for x in (a, b)
    )
    return float((a & b).sum() / (a | b).sum())


def main(probe, size, precisions, job_file):
    torch.set_grad_enabled(False)
    job = dict(np.load(job_file))
    expected = (track if "seed" in job else click)(size, **job)
    given, taken = job_file + ".in", job_file + ".out"
    save_file(job, given)
    agreement = {}
    for precision in precisions.split(","):
        subprocess.run([probe, size, precision, given, taken], check=True)
        actual = load_file(taken)["logits"]
        agreement[precision] = [iou(*pair) for pair in zip(actual, expected, strict=True)]
    print(json.dumps(agreement))


if __name__ == "__main__":
    main(*sys.argv[1:])
