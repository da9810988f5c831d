sample:
  name: Device with masked keys
  description: Keeps masked keys in flash, and answers key exchanges while a control loop runs
common:
  tags:
    - pqlab
    - crypto
    - masked
  harness: console
  harness_config:
    type: multi_line
    ordered: true
    regex:
      - "(made new|loaded the) keys"
      - "ready"
tests:
  sample.pqlab.masked_device:
    platform_allow:
      - cw308_stm32f4
      - stm32f4_disco
    integration_platforms:
      - cw308_stm32f4
