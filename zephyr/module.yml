name: pqlab
build:
  cmake: zephyr
  kconfig: Kconfig
  settings:
    board_root: .
    snippet_root: app
runners:
  - file: scripts/west/chipwhisperer_runner.py
samples:
  - app
  - samples
tests:
  - tests/zephyr
