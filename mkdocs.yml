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
  - Tutorials: [tutorials/operator.md, tutorials/model.md, tutorials/pass.md, glossary.md]
  - Graphs: [python.md, scripts.md, c-and-cpp.md, types.md, editing.md, checking.md, passes.md, graphs.md]
  - Running: [running.md, operators.md, llm.md, npu.md]
  - Operators: [prototypes.md, rules.md, gen_esb.md, history.md, singleop.md, pytorch.md]
  - Building: [cmake.md, packaging.md, extensions.md, cross-compiling.md, cann.md, switching.md]
  - Reference: [reference.md, files.md, performance.md, architecture.md, changelog.md, contributing.md]
