# What herdmask is built with and runs on. The launcher creates it on first use.
# `./herdmask --install` leaves out the lines that are marked "build".
# Ray has no build for Python 3.15. LibTorch holds back fmt and pybind11, OpenCV holds back FFmpeg,
# and RapidCheck holds back GoogleTest.
name: herdmask
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=16.2.0 # build
  - cmake=4.4.4 # build
  - ninja=1.13.2 # build
  - ccache=4.14 # build
  - pkg-config=0.29.2 # build
  - libtorch=2.14.1=cpu_mkl*
  - onednn=3.13.4=omp*
  - libhwy=1.4.0
  - libopencv=5.0.0
  - libjpeg-turbo=3.2.0
  - ffmpeg=8.1.2
  - libboost-headers=1.91.0 # build
  - nlohmann_json=3.12.0
  - pugixml=1.15
  - icu=78.3
  - libcurl=8.23.0
  - openssl=3.6.5
  - libzip=1.12.1
  - zlib=1.3.2
  - xxhash=0.8.3
  - simdutf=8.2.0
  - prometheus-cpp=1.3.0
  - cli11=2.7.2 # build
  - spdlog=1.17.0
  - fmt=12.1.0
  - indicators=2.3 # build
  - gtest=1.17.0 # build
  - gmock=1.17.0 # build
  - rapidcheck=2023.4.13 # build
  - python=3.14.8
  - numpy=2.5.5
  - pybind11=3.0.4 # build
  - scikit-build-core=1.1.1 # build
  - pip
  # No Ray on conda-forge installs beside this FFmpeg.
  - pip:
      - ray==2.61.0
