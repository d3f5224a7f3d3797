#include <stdbool.h>
#include <stdlib.h>

bool neighbour_catches_a_panic(void);

__attribute__((constructor)) static void use_neighbour(void) {
    if (!neighbour_catches_a_panic()) abort();
}
