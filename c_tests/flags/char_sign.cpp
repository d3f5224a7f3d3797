// Built with -fsigned-char and with -funsigned-char: what one build saves, the other must find.

#include "../../cpp_examples/bloomfiter.h"
#include "../check.h"

template <class Filter, class Key>
void save_or_test(bool saves, const char* path, Key key) {
    Filter filter;
    filter.set(key);
    saves ? filter.save(path) : CHECK(Filter::load(path) == filter && Filter::load(path).test(key));
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    const bool saves = argv[1] == std::string("save");
    using bitsift::bloom_filter;
    save_or_test<bloom_filter<512>>(saves, "text.filter", "张三");
    save_or_test<bloom_filter<512, char>>(saves, "char.filter", '\xe5');
    save_or_test<bloom_filter<512, int>>(saves, "int.filter", '\xe5');
    using classic = bloom_filter<512, std::string, BKDRHash, APHash, DJBHash, _HashFuc3>;
    save_or_test<classic>(saves, "classic.filter", "张三");
}
