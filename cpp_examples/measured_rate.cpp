// The measured false-positive rate beside the textbook's (1 - e^(-kn/m))^k, over k and bits per key.
//
// The textbook scatters a key's bits over the whole filter. bitsift keeps them within a few cache lines, which is far
// faster and costs a little accuracy. A filter made from (keys, rate) allows for that in its size.

#include <algorithm>
#include <bitsift/bloom_filter.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
    std::vector<std::uint64_t> present(100'000), absent(500'000);
    std::iota(present.begin(), present.end(), 0);
    std::iota(absent.begin(), absent.end(), present.size());

    bool as_predicted = true;
    std::printf("bits/key  best k   k  textbook  predicted  measured\n");
    for (const unsigned bits_per_key : {4, 8, 10, 16}) {
        for (const unsigned k : {1, 2, 3, 5, 8, 12}) {
            auto filter = bitsift::dynamic_bloom_filter<std::uint64_t>::with_bits(bits_per_key * present.size(), k);
            filter.set(present);
            const auto found = filter.test(absent);
            const double measured = double(std::count(found.begin(), found.end(), true)) / double(absent.size());
            const double predicted = filter.stats().fp_rate;
            std::printf("%8u  %6.1f  %2u  %7.3f%%  %8.3f%%  %7.3f%%\n", bits_per_key,
                        bitsift_textbook_k(filter.bits(), present.size()), k,
                        100 * bitsift_textbook_rate(filter.bits(), present.size(), k), 100 * predicted, 100 * measured);

            const double sampling_error = std::sqrt(predicted / double(absent.size()));
            as_predicted &= std::abs(measured - predicted) < 5 * sampling_error + 0.05 * predicted;
        }
    }
    std::printf("\"predicted\" is the filter's own figure, from stats().\n");
    if (!as_predicted) std::fprintf(stderr, "a measured rate is far from the predicted one\n");
    return as_predicted ? 0 : 1;
}
