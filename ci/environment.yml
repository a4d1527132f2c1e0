# The build and test environment that ./x creates in .env/. Rust comes from rustup, as rust-toolchain.toml says.
# With RHEON_SITE=1 it leaves out the lines marked "site", because the cluster's modules provide those.
name: rheon
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler=1.11  # site
  - clang=23.1
  - libclang=22.1
  - pkg-config=0.29
  - openmpi=5.0  # site
  - libadios2=2.12.1=mpi_openmpi*  # site
  - adios2=2.12.1  # site
  - hdf5=1.14.6=mpi_openmpi*  # site
  - python=3.12
  - numpy=2.5
  - scipy=1.18
  - scikit-learn=1.9
  - matplotlib-base=3.11
  - cuda-nvcc-tools=12.9
  - cuda-cuobjdump=12.9
  - cuda-nvdisasm=12.9
  - cuda-sanitizer-api=12.9
  - postgresql=18
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
  - actionlint=1.7
