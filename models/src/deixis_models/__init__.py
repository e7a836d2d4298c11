"""The torch networks and their training.

Layers, lowest first: `networks`; `recipe`, `checkpoint` and `fingerprint`; `data`; `pretrained`; `training`.
"""
