# Builds the installers. For a tag such as v1.2.0, it also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-24.04 }
          - { system: windows, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: grep -Fq "__version__ = \"${GITHUB_REF_NAME#v}\"" app/kinemap/__init__.py
      - name: Install NSIS
        if: matrix.system == 'windows'
        run: choco install nsis --yes --no-progress

      # Code signing: set your signing tool up here. Then store the command that signs one file,
      # whose path is appended to it, as the secret KINEMAP_SIGN. Without it nothing is signed.

      - name: Build
        run: python packaging/make.py --only ${{ matrix.system }}
        env:
          KINEMAP_SIGN: ${{ matrix.system == 'windows' && secrets.KINEMAP_SIGN || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/
          compression-level: 0
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
