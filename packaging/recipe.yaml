package:
  name: graft
  version: 0.2.0

source:
  path: ..

build:
  script:
    - cmake -S . -B conda-build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="${PREFIX}" -DBUILD_TESTING=OFF
    - cmake --build conda-build --parallel "${CPU_COUNT}"
    - cmake --install conda-build --strip
    - mv "${PREFIX}"/share/graft/python/* "${SP_DIR}"
    - '"${PYTHON}" -B packaging/conda_licenses.py'

requirements:
  build:
    - gxx_linux-64 15.3.*
    - sysroot_linux-64 2.34.*
    - cmake 4.4.*
    - ninja 1.13.*
  host:
    - python 3.11.*
    - libonnx 1.22.0.*
    - libprotobuf 7.35.1.*
    - onnxruntime-cpp ==1.24.2 *cpu*
    - onednn ==3.13.4 threadpool*
    - qt6-main 6.12.0.*
    - libgl-devel 1.7.*
    - cli11 2.7.*
    - libzip 1.12.*
    - eigen 5.0.*
    - libsndfile 1.2.*
    - soxr 0.1.*
    - zimg 3.0.*
    - libboost-headers 1.91.*
    - mimalloc 3.2.*
    - qtawesome 1.4.2.*
  run:
    - python
    - numpy
    - tokenizers
    - tqdm
    - mimalloc 3.2.*
    - libonnx 1.22.0.*
    - onnxruntime-cpp ==1.24.2 *cpu*
    - onednn ==3.13.4 threadpool*

tests:
  - script:
      - graft --version
      - graft plugins
      - graft sample -o sample.onnx
      - python -c "import onnx_graft; onnx_graft.open('sample.onnx').run()"

about:
  summary: A desktop editor, debugger and profiler for ONNX models
  license: Apache-2.0
  license_file: LICENSE
