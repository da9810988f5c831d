# A user's project, as docs/use-the-library.md shows it. Tests add commands with BEFORE and AFTER.
cmake_minimum_required(VERSION 3.20)
project(consumer C)
cmake_language(EVAL CODE "${BEFORE}")
add_subdirectory(../../.. pqlab)
cmake_language(EVAL CODE "${AFTER}")
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE pqlab::pqlab)
