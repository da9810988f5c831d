sample:
  name: Secure update
  description: Streamed ML-DSA-65 verification of an image in a flash partition
common:
  tags:
    - pqlab
    - crypto
  harness: console
  harness_config:
    type: multi_line
    ordered: true
    regex:
      - "refused: the slot holds no update"
tests:
  sample.pqlab.secure_update:
    extra_configs:
      - CONFIG_UPDATE_PUBLIC_KEY="example_public.pem"
    platform_allow:
      - cw308_stm32f4
    integration_platforms:
      - cw308_stm32f4
