"""Outlines and tracks livestock on an ordinary CPU."""

from herdmask._core import Embedding, Error, Frame, InputError, Mask, Model, Tracks, load

__all__ = ["Embedding", "Error", "Frame", "InputError", "Mask", "Model", "Tracks", "load"]
