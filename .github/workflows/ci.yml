# This workflow is checked with actionlint, but none of its jobs has been run on GitHub yet.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  TORCH: cpu # for the Makefile: a runner has no GPU, and little disk

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: .ci/run lint docs test test-slow

  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints-lowest.txt
      - run: make test-lowest

  # WorkflowBench has not been run on macOS or Windows, so this job may well find faults.
  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          path: source # so that Python imports the installed package, not the checkout
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: source/constraints.txt
      - run: python -m pip install -c source/constraints.txt ./source
      - name: Take a step in the environment
        shell: python
        run: |
          import gymnasium as gym

          env = gym.make("workflowbench:WorkflowBench-v0")
          observation, info = env.reset(seed=0)
          env.step(env.action_space.sample(info["action_mask"]))
      - run: workflowbench bench --suite smoke
      - run: workflowbench bench --suite live
