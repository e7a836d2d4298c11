"""The baseline systems that Deixis is compared with, each optimized as its own documentation recommends."""
