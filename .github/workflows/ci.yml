name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.check }} on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's chromium is a snap. The image has git, make and a compiler.
    container: python:${{ matrix.python }}-bookworm
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", check: .ci/run }
          - { python: "3.11", check: make test-oldest }
          - { python: "3.13", check: make test }
    timeout-minutes: 45
    env:
      SPECTRAL_NB_DATA: /var/cache/spectral_nb
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: /var/cache/spectral_nb
          key: data-${{ hashFiles('spectral_nb/data/registry.tsv') }}
      - run: make data
      - run: ${{ matrix.check }}

  site:
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
      - run: make docs
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _docs

  publish:
    if: github.event_name == 'push'
    needs: site
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
