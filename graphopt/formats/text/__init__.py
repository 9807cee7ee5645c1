"""Delimited text: its layout, its cells and their values."""
