"""Measures, tunes and shows a model."""
