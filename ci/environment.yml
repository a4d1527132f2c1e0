# The build and test environment that ./x creates in .env/.
name: rheon
channels:
  - conda-forge
dependencies:
  - rust=1.95
  - rust-src=1.95
  - c-compiler
  - clang
  - libclang
  - pkg-config
  - openmpi=5
  - libadios2=2.12.1=mpi_openmpi*
  - adios2=2.12.1
  - python=3.12
  - numpy
  - cuda-nvcc-tools=12.9
  - cuda-cuobjdump=12.9
  - cuda-nvdisasm=12.9
  - ruff
  - mypy
  - shellcheck
  - actionlint
