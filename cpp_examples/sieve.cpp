// The sieve of Eratosthenes: the primes below ten million, in 1.25 MB.

#include <bitsift/bitmap.hpp>

#include "expect.hpp"

int main() {
    constexpr std::size_t limit = 10'000'000;
    bitsift::bitmap<limit> primes;
    primes.set(2, limit - 2, true);
    for (std::size_t prime = 2; prime * prime < limit; prime = primes.find_next(prime)) {
        for (std::size_t multiple = prime * prime; multiple < limit; multiple += prime) primes.reset(multiple);
    }

    std::size_t sum = 0;
    for (const std::size_t prime : primes.set_bits()) sum += prime;
    expect<std::size_t>("primes below ten million", primes.count(), 664'579);
    expect<std::size_t>("their sum", sum, 3'203'324'994'356);
    expect<std::size_t>("the largest", primes.find_last(), 9'999'991);
    expect<std::size_t>("the 10,000th", primes.select(9'999), 104'729);
    expect<std::size_t>("primes below 1,000", primes.rank(1000), 168);
    expect<std::size_t>("twin pairs", primes.and_count(primes >> 2), 58'980);
}
