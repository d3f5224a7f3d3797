# A user's project. The tests copy it out of the checkout, and say how it finds bitsift.
cmake_minimum_required(VERSION 3.21)
project(consumer C CXX)
set(CMAKE_CXX_STANDARD 17)

include(find_bitsift.cmake)

foreach(library bitsift static)
  foreach(language c cpp)
    add_executable(${language}_${library} main.${language})
    target_link_libraries(${language}_${library} PRIVATE bitsift::${library})
  endforeach()
endforeach()
