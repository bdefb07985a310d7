# The real Label Studio that the end-to-end tests drive.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - uv=0.12.21
  - pip
  - pip:
      - label-studio==1.23.2
