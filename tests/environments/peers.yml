# SAM 2.1 as others run it: the reference for the tests and the rival in the benchmarks.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  # The newest on conda-forge for this Python. PyPI's brings gigabytes of CUDA.
  - pytorch=2.10.0=cpu_mkl*
  - torchvision=0.25.0=cpu*
  - uv=0.12.21
  - pip
  - pip:
      - timm==1.1.0
      - transformers==5.27.1
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - openvino==2026.5.1
      - opencv-python-headless==5.1.0.95
      - requests==2.34.2
      - psutil==7.2.2
