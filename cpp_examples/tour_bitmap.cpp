// A tour of my_std::bitmap.

#include "bitmap.h"
#include "expect.hpp"

int main() {
    my_std::bitmap<64> small;
    for (const std::size_t index : {0, 31, 32, 63}) {
        const std::string bit = "bit " + std::to_string(index);
        expect(bit + " at first", small.test(index), false);
        small.set(index);
        expect(bit + " once set", small.test(index), true);
    }
    small.reset(31);
    expect("bit 31 once reset", small.test(31), false);
    expect("bit 32, beside it", small.test(32), true);
    small.set(64);
    expect("bit N itself", small.test(64), true);

    my_std::bitmap<1'000'000> large;
    for (std::size_t index = 0; index < 1'000'000; index += 1000) large.set(index);
    int found = 0;
    for (std::size_t index = 0; index < 1'000'000; ++index) found += large.test(index);
    expect("every thousandth of a million bits", found, 1000);
}
