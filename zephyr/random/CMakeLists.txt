# The random source. Its header is there without it too, to say which option is missing.
zephyr_include_directories(include)
if(NOT CONFIG_PQLAB_RANDOM)
  return()
endif()

if(NOT CONFIG_SOC_SERIES MATCHES "^stm32(f2|f4|f7|l4|l5)x$")
  message(FATAL_ERROR "CONFIG_PQLAB_RANDOM drives the RNG of an STM32F2, F4, F7, L4 or L5, and "
    "this chip is a ${CONFIG_SOC}. Turn it off and pass the library a source of your own.")
endif()
if(NOT CONFIG_DT_HAS_ST_STM32_RNG_ENABLED)
  message(FATAL_ERROR "CONFIG_PQLAB_RANDOM needs the chip's RNG, and the devicetree enables none. "
    "If the chip has one, set the status of &rng to \"okay\" in an overlay.")
endif()
if(CONFIG_ENTROPY_STM32_RNG)
  message(FATAL_ERROR "CONFIG_PQLAB_RANDOM and CONFIG_ENTROPY_STM32_RNG would both drive the RNG. "
    "Leave out the second: the first serves Zephyr's entropy API too.")
endif()

zephyr_library_named(pqlab_random)
zephyr_library_sources(stm32.c)
zephyr_library_include_directories(${ZEPHYR_CURRENT_MODULE_DIR})
# Unoptimised code would put random words on the stack, and hold interrupts off for longer.
zephyr_library_compile_options(-O2)

# Among Zephyr's entropy drivers, whose library it would otherwise warn of as empty.
if(CONFIG_ENTROPY_GENERATOR)
  target_sources(drivers__entropy PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/entropy.c)
endif()
