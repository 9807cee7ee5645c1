"""`python -m graphopt` is the `graphopt` command."""

from .cli import main

if __name__ == "__main__":
    main()
