"""Trains a faster student from a model and source-language text. Serving never imports this."""
