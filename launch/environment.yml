# All that builds, runs and tests the program and the Python package, from conda-forge alone and without root:
#   micromamba create --file launch/environment.yml    # or: conda env create --file launch/environment.yml
# For MPICH, put mpich in the place of openmpi. docs/install.md says what comes next.
name: manywing
channels:
  - conda-forge
dependencies:
  # The program
  - gcc>=12
  - gxx>=12
  - conda-gcc-specs
  - cmake>=3.25
  - ninja
  - pkg-config
  - openmpi
  - openblas
  - hdf5
  - zlib
  - cereal
  - cli11
  - fmt
  - libhwy
  - libmatio
  - libpng
  - nlohmann_json
  - pugixml
  - libutf8proc
  - tomlplusplus
  # The Python package
  - python>=3.11
  - pip
  - scikit-build-core>=0.10
  - nanobind>=2.4,<3
  - numpy
  - scipy
  - scikit-learn>=1.6
  - pandas
  - onnx
  - mpi4py
  # The tests
  - ccache
  - gtest
  - gmock
  - time
  - pytest
  - pytest-xdist
  - h5py
  - onnxruntime
  - anndata
  - mudata
  - pyarrow
  - polars
