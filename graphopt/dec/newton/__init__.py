"""The primal-dual interior-point method, over a dense or a sparse linear system."""
