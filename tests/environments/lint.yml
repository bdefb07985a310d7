# The formatters and linters that .ci/run calls.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
  - ruff=0.16.9
  - biome=2.4.10
  - typescript=5.9.3
  - nodejs=24
