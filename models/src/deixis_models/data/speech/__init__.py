"""Augmentation for spoken English: declined speech acts, their look-alikes, disfluencies and non-commands."""

from deixis_models.data.speech.augmenter import SpeechAugmenter

__all__ = ["SpeechAugmenter"]
