// Times bitmap<N> against std::bitset<N> from one word up, to show below which size std::bitset is the better choice.
// Each figure is std::bitset's time over ours: above 1, ours is faster.

#include <algorithm>
#include <bitset>
#include <bitsift/bitmap.hpp>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

// Makes the compiler assume that `value` is read and changed here.
template <class T>
void touch(T& value) {
    __asm__ volatile("" : : "r"(&value) : "memory");
}

template <std::size_t N>
std::size_t sum_of_indices(const std::bitset<N>& bits) {
    std::size_t sum = 0;
#ifdef __GLIBCXX__
    for (std::size_t index = bits._Find_first(); index < N; index = bits._Find_next(index)) sum += index;
#else
    for (std::size_t index = 0; index < N; ++index) sum += bits[index] ? index : 0;
#endif
    return sum;
}

template <std::size_t N>
std::size_t sum_of_indices(const bitsift::bitmap<N>& bits) {
    std::size_t sum = 0;
    for (const std::size_t index : bits.set_bits()) sum += index;
    return sum;
}

template <class Bits, class Work>
[[gnu::noinline]] double seconds(Bits& a, Bits& b, std::size_t repeats, Work work) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        auto result = work(a, b);
        touch(result);
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <std::size_t N>
void print_row() {
    std::mt19937_64 random(N);
    static std::bitset<N> their_a, their_b;
    for (std::size_t index = 0; index < N; ++index) their_a[index] = random() % 10 == 0, their_b[index] = random() % 2;
    bitsift::bitmap<N> our_a = their_a, our_b = their_b;
    std::vector<std::size_t> indices(4096);
    for (auto& index : indices) index = random() % N;
    touch(their_a), touch(their_b);

    // Both take turns, and the median ratio is printed.
    const auto compare = [&](std::size_t repeats, auto work) {
        std::vector<double> ratios(15);
        for (auto& ratio : ratios) {
            ratio = seconds(their_a, their_b, repeats, work) / seconds(our_a, our_b, repeats, work);
        }
        std::sort(ratios.begin(), ratios.end());
        std::printf(" %.2f |", ratios[ratios.size() / 2]);
    };
    const std::size_t repeats = (std::size_t{1} << 24) / (N + 512) + 2;
    std::printf("| %zu |", N);
    compare(repeats, [](auto& a, auto&) { return a; });
    compare(repeats, [](auto& a, auto&) { return a.count(); });
    compare(repeats, [](auto& a, auto&) { return sum_of_indices(a); });
    compare(100, [&](auto&, auto& b) {
        std::size_t found = 0;
        for (const std::size_t index : indices) found += b.test(index);
        return found;
    });
    compare(repeats, [](auto& a, auto& b) { return &(b |= a); });
    compare(repeats, [](auto&, auto& b) { return &(b <<= 3); });
    compare(100, [&](auto&, auto& b) {
        for (const std::size_t index : indices) b.set(index);
        return 0;
    });
    std::printf("\n");
}

template <std::size_t... Log2>
void print_rows() {
    (print_row<std::size_t{1} << Log2>(), ...);
}

int main() {
    std::printf("| Bits | copy | count | iterate | test | or | shift | set |\n|--:|--:|--:|--:|--:|--:|--:|--:|\n");
    print_rows<6, 10, 12, 14, 16, 18, 20, 23>();
}
