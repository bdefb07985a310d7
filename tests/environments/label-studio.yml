# The real Label Studio that the end-to-end tests drive.
channels:
  - conda-forge
dependencies:
  - python=3.13.16 # The NumPy that it ends up with has no wheel for a later one.
  - uv=0.12.21
  - pip
  - pip:
      - label-studio==1.23.2
