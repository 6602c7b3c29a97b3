site_name: ESGen
site_dir: build/site
strict: true
exclude_docs: hooks.py
hooks: [docs/hooks.py]
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}

theme: {name: readthedocs, highlightjs: false}

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, tables]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python, generator]
          options: {heading_level: 3, show_root_heading: true, show_source: false, show_bases: false, inherited_members: true}

nav:
  - index.md
  - 中文: zh.md
  - Guide: [guide/install.md, guide/operator.md, guide/model.md, guide/pass.md, glossary.md]
  - Graphs: [reference/python.md, reference/scripts.md, reference/c-and-cpp.md, reference/types.md, reference/editing.md, reference/onnx.md, reference/checking.md, reference/passes.md, reference/stages.md, reference/graphs.md]
  - Running: [reference/running.md, reference/operators.md, reference/llm.md, reference/npu.md]
  - Operators: [reference/prototypes.md, reference/shape-functions.md, reference/rules.md, reference/gen_esb.md, reference/history.md, reference/singleop.md, reference/pytorch.md]
  - Building: [reference/cmake.md, reference/packaging.md, reference/extensions.md, reference/cross-compiling.md, reference/cann.md, reference/switching.md]
  - Reference: [reference/python-api.md, reference/files.md, performance.md, architecture.md, changelog.md, contributing.md]
