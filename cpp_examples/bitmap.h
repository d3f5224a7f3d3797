// The bitmap of the classic tutorials, over bitsift's, so that programs written for it compile unchanged.
#pragma once

#include <bitsift/bitmap.hpp>
#include <cstddef>

namespace my_std {

template <std::size_t N>
class bitmap {
public:
    void set(std::size_t index) { bits_.set(index); }
    void reset(std::size_t index) { bits_.reset(index); }
    bool test(std::size_t index) const { return bits_.test(index); }

private:
    // Such programs often take N for the largest value, as in bitmap<0xffffffff>, so it is an index too.
    bitsift::bitmap<std::max(N, N + 1)> bits_;
};

}  // namespace my_std
