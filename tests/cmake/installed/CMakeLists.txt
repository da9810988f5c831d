# A user's project that finds an installed library, as docs/reference/build-options.md shows it.
cmake_minimum_required(VERSION 3.20)
project(consumer C)
cmake_language(EVAL CODE "${BEFORE}")
find_package(pqlab ${WANTED} REQUIRED)
add_executable(consumer ../consumer/main.c)
target_link_libraries(consumer PRIVATE pqlab::pqlab)
