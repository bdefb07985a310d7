"""Outlines, finds and tracks livestock on an ordinary CPU."""

from herdmask._core import (
    Animal,
    Embedding,
    Error,
    Finder,
    Follower,
    Frame,
    InputError,
    Mask,
    Model,
    Tracks,
    load,
)

__all__ = [
    "Animal",
    "Embedding",
    "Error",
    "Finder",
    "Follower",
    "Frame",
    "InputError",
    "Mask",
    "Model",
    "Tracks",
    "load",
]
