"""Tracks or labels a folder tree on Ray. Run it as `python -m herdmask.cluster`."""
