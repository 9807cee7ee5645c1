"""A hook for mkdocs: `<!-- names: package -->` stands for the docstring of each public name."""

import re
from importlib import import_module
from inspect import ismodule


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"<!-- names: ([\w.]+) -->", lambda found: _entries(found[1]), markdown)


def _entries(package: str) -> str:
    module = import_module(package)
    values = [getattr(module, name) for name in module.__all__]
    paths = [f"{each.__module__}.{each.__name__}" for each in values if not ismodule(each)]
    # mkdocstrings reads the sources, and those of `graphbandit` lie in bandit/.
    return "\n\n".join(f"::: {path.replace('graphbandit.', 'bandit.')}" for path in paths)
