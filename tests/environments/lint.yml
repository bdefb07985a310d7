# The formatters and linters that .ci/run calls. It takes TypeScript and Biome from npm.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
  - nodejs=26.10.0
  - python=3.14.8
  - pip
  - pip:
      - ruff==0.17.9
