name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  cpu:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
      - run: ./x dist
      - uses: actions/upload-artifact@v4
        with:
          name: rheon-gpu
          path: dist/rheon-gpu.tar.xz
          if-no-files-found: error
          compression-level: 0
          retention-days: 14

  gpu:
    needs: cpu
    # A fork's code must not run on our machine. A fork can edit this file too, so the repository's settings should
    # also require approval for the workflows of all outside contributors.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 15
    steps:
      # Unlike the workspace of a self-hosted runner, its temporary folder starts each job empty.
      - uses: actions/download-artifact@v4
        with:
          name: rheon-gpu
          path: ${{ runner.temp }}
      - run: tar -xf rheon-gpu.tar.xz && rheon-gpu/ci/gpu
        working-directory: ${{ runner.temp }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu-results
          path: ${{ runner.temp }}/gpu.out
