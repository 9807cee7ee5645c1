"""The conic fallback, and the published model that it is compared with."""
