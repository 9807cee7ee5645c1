"""Output folders: saved runs, their keys and the manifest."""
