"""Readers of what earlier releases stored. Only the function that opens a file imports them."""
