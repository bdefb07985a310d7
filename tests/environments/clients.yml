# Runs pytest: the libraries that users point at herdmask and at the files it writes.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - docker-compose=5.5.1
  - uv=0.12.21
  - pip
  - pip:
      - numpy==2.6.0
      - pytest==9.2.0
      - pillow==13.1.0
      - requests==2.34.2
      - psutil==7.2.2
      - playwright==1.66.1
      - cvat-sdk[masks]==2.80.0
      - cvat-cli==2.80.0
      - ray==2.61.0
      - prometheus-client==0.27.0
      - pycocotools==2.0.11
      - opencv-python-headless==5.1.0.95
      - vos-benchmark==0.1.0
      - mypy==2.5.0
      - types-requests==2.33.0.20261030
      - types-psutil==7.2.2.20261223
