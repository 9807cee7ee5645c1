"""Problems on which common solvers go wrong. This folder installs as `graphopt.testing.files`."""
