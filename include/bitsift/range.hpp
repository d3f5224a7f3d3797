// Ranges, which take the library's batch path: any container, or a pair of iterators made into one.
#pragma once

#include <iterator>
#include <type_traits>
#include <utility>

namespace bitsift {

// Passes part of a container, or a stream, where a range is wanted: `filter.set(bitsift::range(first, last))`.
template <class Iterator, class Sentinel = Iterator>
class range {
public:
    range(Iterator first, Sentinel last) : first_(std::move(first)), last_(std::move(last)) {}

    Iterator begin() const { return first_; }
    Sentinel end() const { return last_; }

private:
    Iterator first_;
    Sentinel last_;
};

namespace detail {

template <class Range>
using if_range = decltype(void(std::begin(std::declval<Range&>()) != std::end(std::declval<Range&>())));

}  // namespace detail
}  // namespace bitsift
