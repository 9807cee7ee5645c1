site_name: graphopt
site_description: Certified solvers for bandits with feedback graphs
site_dir: build/site
strict: true
hooks: [docs/reference.py]
exclude_docs: "*.py\n__pycache__"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false

nav:
  - Overview: index.md
  - Guides:
      - guides/solve.md
      - guides/constraints.md
      - guides/testing.md
      - guides/policies.md
      - guides/oracles.md
      - guides/compare.md
      - guides/reports.md
      - guides/serve.md
  - Methods:
      - methods/dec.md
      - methods/independence.md
      - methods/proofs.md
      - methods/domination.md
      - methods/exploration.md
      - methods/certificates.md
      - methods/ids.md
      - methods/adacb.md
  - Results:
      - results/benchmarks.md
      - results/findings.md
      - results/graphs.md
  - Reference:
      - reference/graphopt.md
      - reference/graphbandit.md
      - reference/commands.md
      - reference/formats.md
      - reference/experiments.md
      - reference/stored.md
  - Development:
      - architecture.md
      - kernels.md

markdown_extensions:
  - toc:
      slugify: !!python/name:markdown.extensions.toc.slugify_unicode

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            merge_init_into_class: true
            filters: ["!^_"]
