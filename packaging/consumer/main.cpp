#include <bitsift.hpp>
#include <iostream>
#include <string>

int main() {
    bitsift::dynamic_bloom_filter<std::string> filter(100, 1e-6);
    filter.set("ada");
    std::cout << BITSIFT_VERSION << ' ' << bitsift_version() << ' ' << filter.test("ada") << ' '
              << filter.test("linus") << '\n';
}
