name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # The test lab's Docker engine needs cgroup v1, which GitHub's runners lack. This job runs all that needs no engine.
  without-docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      options: --privileged --init # the exec driver makes namespaces, mounts and cgroups
    steps:
      - name: Install what the checkout and .ci/run need to start
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git python3
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # the upgrade test builds the first release
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run lint acceptance upgrade
      - name: Run the Java tests
        run: env -u CI ./steppe test # with CI set, a test that finds no Docker fails and is not skipped

  # Set the repository variable CI_RUNNER to the label of a Debian 12 runner with cgroup v1 and micromamba, run as root.
  # Pull requests never run there, since they would run as root on a machine that lasts.
  everything:
    if: github.event_name == 'push' && vars.CI_RUNNER != ''
    runs-on: ${{ vars.CI_RUNNER }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # the upgrade test builds the first release
      - run: .ci/run
      - run: .ci/run release
