"""Outlines and tracks livestock on an ordinary CPU."""

from herdmask._core import Embedding, Error, InputError, Mask, Model, load

__all__ = ["Embedding", "Error", "InputError", "Mask", "Model", "load"]
