// Assertions for the C++ tests, on top of those for C.
#pragma once

#include <bitsift/error.hpp>
#include <iterator>
#include <vector>

#include "check.h"

template <class Exception, class Work>
bool throws(Work work) {
    try {
        work();
    } catch (const Exception&) {
        return true;
    }
    return false;
}

template <class Work>
bitsift_status status_thrown(Work work) {
    try {
        work();
    } catch (const bitsift::error& error) {
        return error.status();
    }
    return BITSIFT_OK;
}

#define THROWS(Exception, ...) \
    check_at(throws<Exception>([&] { (void)(__VA_ARGS__); }), #__VA_ARGS__, __FILE__, __LINE__)
#define THROWN(...) status_thrown([&] { (void)(__VA_ARGS__); })
#define REFUSES(cause, ...) \
    check_status_at(THROWN(__VA_ARGS__), BITSIFT_ERROR_##cause, #__VA_ARGS__, __FILE__, __LINE__)

// Whether a range yields exactly these values.
template <class Range>
bool yields(const Range& range, const std::vector<long long>& wanted) {
    return std::vector<long long>(std::begin(range), std::end(range)) == wanted;
}
