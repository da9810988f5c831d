cmake_minimum_required(VERSION 3.20)

list(APPEND EXTRA_ZEPHYR_MODULES ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(pqlab_random_probe LANGUAGES C)

target_sources(app PRIVATE main.c)
