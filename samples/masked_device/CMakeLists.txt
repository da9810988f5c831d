cmake_minimum_required(VERSION 3.20)

# Not needed where pqlab is in the west manifest.
list(APPEND EXTRA_ZEPHYR_MODULES ${CMAKE_CURRENT_SOURCE_DIR}/../..)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(pqlab_masked_device LANGUAGES C)

target_sources(app PRIVATE src/control.c src/exchange.c src/keys.c src/service.c src/store.c)
