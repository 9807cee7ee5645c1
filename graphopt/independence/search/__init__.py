"""The methods for a component that no reduction shrinks."""
