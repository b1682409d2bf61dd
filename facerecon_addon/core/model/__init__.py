"""The morphable model and its readers."""
