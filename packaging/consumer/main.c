#include <bitsift.h>
#include <stdio.h>

int main(void) {
    bitsift_bloom *filter;
    if (bitsift_bloom_create(100, 1e-6, NULL, &filter) || bitsift_bloom_set(filter, "ada", 3)) return 1;
    printf("%s %s %d %d\n", BITSIFT_VERSION, bitsift_version(), bitsift_bloom_test(filter, "ada", 3),
           bitsift_bloom_test(filter, "linus", 5));
    bitsift_bloom_free(filter);
    return 0;
}
