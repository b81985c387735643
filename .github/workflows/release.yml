name: Release
on:
  push:
    tags: ['v*']

jobs:
  build:
    strategy:
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-14, windows-2022]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component llvm-tools
      - run: release/build package
      - name: Do the main job with what was built
        run: |
          mkdir unpacked
          tar -xzf package/*.tar.gz -C unpacked
          cd unpacked/hooksleuth
          ./hooksleuth explain fixtures/shipped-twice | grep 'Webhooks 1 and 2 both send'
          ./hooksleuth replay fixtures/shipped-twice --ledger ledger.db | grep '6  applied'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: package/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum hooksleuth* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --notes 'See CHANGELOG.md.' ./*
        env:
          GH_TOKEN: ${{ github.token }}
