"""The report's figures. These modules import matplotlib, which is slow."""
