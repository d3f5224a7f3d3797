// How to make or open a structure.
#pragma once

#include <cstdint>

#include "../bitsift.h"

namespace bitsift {

// The fields of bitsift_options, starting at their defaults. The classes set `caller_hashes` themselves.
struct options : bitsift_options {
    options() noexcept : bitsift_options{} {}
};

enum class map_mode : std::uint32_t {
    read = BITSIFT_MAP_READ,    // For queries only. They see what writers add later.
    write = BITSIFT_MAP_WRITE,  // Shared with any number of threads and processes.
};

}  // namespace bitsift
