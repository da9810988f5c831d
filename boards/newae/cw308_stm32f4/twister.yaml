# What Twister needs to know of both targets. Sizes are in KB, and `ram` leaves out the CCM.
type: mcu
arch: arm
toolchain:
  - zephyr
  - gnuarmemb
ram: 128
flash: 1024
supported:
  - entropy
  - gpio
  - uart
