sample:
  name: Key exchange
  description: One Saber key exchange, with coins from the chip's RNG
common:
  tags:
    - pqlab
    - crypto
  harness: console
  harness_config:
    type: one_line
    regex:
      - "the secrets match"
tests:
  sample.pqlab.kem:
    platform_allow:
      - cw308_stm32f4
      - nucleo_f207zg
      - nucleo_l552ze_q
    integration_platforms:
      - cw308_stm32f4
  # Without the FPU, a Cortex-M4 gets the Cortex-M3's kernels.
  sample.pqlab.kem.no_fpu:
    extra_configs:
      - CONFIG_FPU=n
    platform_allow:
      - cw308_stm32f4
    integration_platforms:
      - cw308_stm32f4
