// The C++ headers: with_cpp save|find FILE KEY...
#include <bitsift/bloom_filter.hpp>
#include <charconv>
#include <iostream>
#include <string_view>

using text_filter = bitsift::dynamic_bloom_filter<std::string_view>;
using integer_filter = bitsift::dynamic_bloom_filter<std::int64_t>;

static bool parse(std::string_view key, std::int64_t& integer) {
    auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), integer);
    return error == std::errc() && end == key.data() + key.size();
}

int main(int argc, char** argv) try {
    if (argc < 3) throw std::invalid_argument("usage: with_cpp save|find FILE KEY...");
    const bool saving = argv[1] == std::string_view("save");
    const char* path = argv[2];
    if (saving) text_filter(1000, 1e-6).save(path);

    // A C++ filter has one key type, so this maps the file once for each.
    const auto mode = saving ? bitsift::map_mode::write : bitsift::map_mode::read;
    auto texts = text_filter::map(path, mode);
    auto integers = integer_filter::map(path, mode);
    for (int i = 3; i < argc; i++) {
        std::int64_t integer;
        const bool is_integer = parse(argv[i], integer);
        if (!saving)
            std::cout << ((is_integer ? integers.test(integer) : texts.test(argv[i])) ? "maybe\n" : "absent\n");
        else if (is_integer)
            integers.set(integer);
        else
            texts.set(argv[i]);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
