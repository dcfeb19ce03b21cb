name: graft
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=15.3
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - rattler-build=0.63
  # Libraries
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - onnxruntime-cpp ==1.24.2 *cpu*
  - qt6-main=6.12.0
  - libgl-devel=1.7
  - cli11=2.7
  - libzip=1.12
  - eigen=5.0
  - onednn ==3.13.4 threadpool*
  - libsndfile=1.2
  - soxr=0.1
  - zimg=3.0
  - libboost-headers=1.91
  - mimalloc=3.2  # The version that mold needs.
  - qtawesome=1.4.2  # For the font of icons that it holds.
  # Tests and checks
  - gtest=1.17
  - gmock=1.17
  - rapidcheck=2023.4.13
  - clang-22=22.1
  - clang-tools=22.1
  - clang-format=22.1
  - python=3.11
  - onnx=1.22.0
  - onnxruntime ==1.24.2 *cpu*
  - numpy=2.4
  - pytest=9.1
  - pytest-xdist=3.8
  - mypy=2.3
  - ruff=0.16
  - pillow=12
  - tokenizers=0.23
