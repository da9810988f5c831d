# The west manifest: Zephyr, and only those of its modules that an STM32F4 needs.
manifest:
  version: "0.13"
  self:
    path: pqlab
  remotes:
    - name: zephyrproject-rtos
      url-base: https://github.com/zephyrproject-rtos
  projects:
    - name: zephyr
      remote: zephyrproject-rtos
      revision: v4.3.0
      clone-depth: 1
      import:
        name-allowlist:
          - cmsis_6
          - hal_stm32
