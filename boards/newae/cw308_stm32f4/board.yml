boards:
  - name: cw308_stm32f4
    full_name: CW308 STM32F4 target (STM32F405)
    vendor: newae
    socs:
      - name: stm32f405xx
  - name: cw308_stm32f4hwc
    full_name: CW308 STM32F4HWC target (STM32F415)
    vendor: newae
    socs:
      - name: stm32f415xx
