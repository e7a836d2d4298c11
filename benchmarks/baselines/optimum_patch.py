"""A workaround for the ONNX export of optimum-onnx 0.1 on Python 3.14."""

from functools import partial

from optimum.exporters.onnx import model_configs


def patch_config_factories() -> None:
    """Wrap each `NORMALIZED_CONFIG_CLASS` that is a `partial` in `staticmethod`. Call this before an export.

    Since Python 3.14, a `partial` in a class attribute binds `self`, so Optimum's call to it raises `TypeError`.
    """
    for config_class in vars(model_configs).values():
        if isinstance(config_class, type):
            factory = vars(config_class).get("NORMALIZED_CONFIG_CLASS")
            if isinstance(factory, partial):
                config_class.NORMALIZED_CONFIG_CLASS = staticmethod(factory)  # type: ignore[attr-defined]
