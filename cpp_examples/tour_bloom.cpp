// A tour of bloomfiter and BloomFilter, with the built-in hash and with the classic ones.

#include <utility>

#include "bloomfiter.h"
#include "expect.hpp"

template <class Filter>
void tour(const std::string& name, void (Filter::*set)(const std::string&),
          bool (Filter::*test)(const std::string&) const) {
    const std::pair<const char*, std::string> keys[] = {
        {"a word", "apple"},
        {"the empty key", ""},
        {"a 1,000-byte key", std::string(1000, 'x')},
        {"punctuation", "!@#$%^&*()_+-=[]{};':\",./<>?"},
        {"Chinese", "张三"},
    };
    std::cout << name << "\n";
    Filter filter;
    for (const auto& [what, key] : keys) {
        expect(std::string("  ") + what + ", at first", (filter.*test)(key), false);
        (filter.*set)(key);
    }
    for (const auto& [what, key] : keys) expect(std::string("  ") + what + ", once set", (filter.*test)(key), true);
    expect("  999 of the 1,000 bytes", (filter.*test)(std::string(999, 'x')), false);
}

int main() {
    using built_in = bloomfiter<10'000>;
    using numbered = bloomfiter<10'000, std::string, _HashFuc1, _HashFuc2, _HashFuc3>;
    using BuiltIn = BloomFilter<10'000>;
    using Named = BloomFilter<10'000, std::string, BKDRHash, APHash, DJBHash>;
    tour("bloomfiter", &built_in::set, &built_in::test);
    tour("bloomfiter with _HashFuc1, 2 and 3", &numbered::set, &numbered::test);
    tour("BloomFilter", &BuiltIn::Set, &BuiltIn::Test);
    tour("BloomFilter with BKDRHash, APHash and DJBHash", &Named::Set, &Named::Test);

    BloomFilter<1000, int> numbers;
    numbers.Set(-5);
    expect("-5 as a key", numbers.Test(-5), true);

    expect<std::size_t>("BKDRHash of \"ab\"", BKDRHash()("ab"), 'a' * 131 + 'b');
    expect<std::size_t>("DJBHash of \"ab\"", DJBHash()("ab"), (5381 * 33 + 'a') * 33 + 'b');
    expect<std::size_t>("FNV-1a of \"a\"", _HashFuc3()("a"), 0xe40c292c);
}
