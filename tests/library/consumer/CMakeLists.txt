# A user's project, as docs/library.md shows it.
cmake_minimum_required(VERSION 3.20)
project(consumer C)
add_subdirectory(../../.. pqlab)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE pqlab::pqlab)
