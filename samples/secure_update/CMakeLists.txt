cmake_minimum_required(VERSION 3.20)

# Not needed where pqlab is in the west manifest.
list(APPEND EXTRA_ZEPHYR_MODULES ${CMAKE_CURRENT_SOURCE_DIR}/../..)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(pqlab_secure_update LANGUAGES C)

if(CONFIG_UPDATE_PUBLIC_KEY STREQUAL "")
  message(FATAL_ERROR "Name the signer's public key: -DCONFIG_UPDATE_PUBLIC_KEY='\"/path/to/public.pem\"'")
endif()
get_filename_component(key "${CONFIG_UPDATE_PUBLIC_KEY}" ABSOLUTE)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/embed_key.py)
add_custom_command(
  OUTPUT public_key.inc
  COMMAND ${PYTHON_EXECUTABLE} ${embed} ${key} public_key.inc
  DEPENDS ${embed} ${key}
  VERBATIM)

target_sources(app PRIVATE src/main.c src/update.c ${CMAKE_CURRENT_BINARY_DIR}/public_key.inc)
target_include_directories(app PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
