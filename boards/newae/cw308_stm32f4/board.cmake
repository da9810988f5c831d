board_set_flasher_ifnset(chipwhisperer)
board_finalize_runner_args(chipwhisperer)

# For a probe on the CW308's 20-pin debug header.
if(CONFIG_SOC_STM32F415XX)
  board_runner_args(jlink "--device=STM32F415RG")
else()
  board_runner_args(jlink "--device=STM32F405RG")
endif()
include(${ZEPHYR_BASE}/boards/common/jlink.board.cmake)
