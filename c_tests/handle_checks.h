// The checks for calls that several handles share. C has no templates, so each is a macro over the handle's name.
#ifndef HANDLE_CHECKS_H
#define HANDLE_CHECKS_H

#include <errno.h>
#include <string.h>

#include "check.h"

// Copies, files, buffers and the watermark of `handle`, and the same calls on NULL.
#define CHECK_STORAGE(name, handle)                                                             \
    do {                                                                                        \
        bitsift_##name *copies[4], *none = handle;                                              \
        size_t size = bitsift_##name##_saved_size(handle);                                      \
        void *buffer = malloc(size);                                                            \
        OK(bitsift_##name##_set_watermark(handle, UINT64_MAX - 1));                             \
        OK(bitsift_##name##_save(handle, "saved"));                                             \
        OK(bitsift_##name##_save_buffer(handle, buffer, size));                                 \
        OK(bitsift_##name##_clone(handle, &copies[0]));                                         \
        OK(bitsift_##name##_load("saved", NULL, &copies[1]));                                   \
        OK(bitsift_##name##_load_buffer(buffer, size, NULL, &copies[2]));                       \
        OK(bitsift_##name##_map("saved", BITSIFT_MAP_READ, NULL, &copies[3]));                  \
        FAILS(READ_ONLY, bitsift_##name##_set_watermark(copies[3], 1));                         \
        for (size_t i = 0; i < COUNT(copies); i++) {                                            \
            CHECK(bitsift_##name##_equal(handle, copies[i]));                                   \
            CHECK(bitsift_##name##_watermark(copies[i]) == UINT64_MAX - 1);                     \
            bitsift_##name##_free(copies[i]);                                                   \
        }                                                                                       \
        FAILS(BAD_CONSTANT, bitsift_##name##_map("saved", 99, NULL, &none));                    \
        CHECK(none == NULL);                                                                    \
        FAILS(BUFFER_TOO_SMALL, bitsift_##name##_save_buffer(handle, buffer, size - 1));        \
        FAILS(TRUNCATED, bitsift_##name##_load_buffer(NULL, 0, NULL, &none));                   \
        FAILS(IO, bitsift_##name##_load("missing", NULL, &none));                               \
        CHECK(errno == ENOENT);                                                                 \
        FAILS(NULL, bitsift_##name##_load_buffer(NULL, 1, NULL, &none));                        \
        FAILS(NULL, bitsift_##name##_load(NULL, NULL, &none));                                  \
        FAILS(NULL, bitsift_##name##_load("saved", NULL, NULL));                                \
        FAILS(NULL, bitsift_##name##_map(NULL, BITSIFT_MAP_READ, NULL, &none));                 \
        FAILS(NULL, bitsift_##name##_save(handle, NULL));                                       \
        FAILS(NULL, bitsift_##name##_save(NULL, "saved"));                                      \
        FAILS(NULL, bitsift_##name##_save_buffer(handle, NULL, size));                          \
        FAILS(NULL, bitsift_##name##_clone(NULL, &none));                                       \
        FAILS(NULL, bitsift_##name##_set_watermark(NULL, 1));                                   \
        CHECK(!bitsift_##name##_equal(handle, NULL) && !bitsift_##name##_equal(NULL, NULL));    \
        CHECK(bitsift_##name##_saved_size(NULL) == 0 && bitsift_##name##_watermark(NULL) == 0); \
        bitsift_##name##_free(NULL);                                                            \
        free(buffer);                                                                           \
    } while (0)

// Writes to the file that CHECK_STORAGE saved, by a `write` to the handle `mapped`.
#define CHECK_WRITABLE_MAPPING(name, write)                                                     \
    do {                                                                                        \
        bitsift_##name *mapped, *before, *after;                                                \
        OK(bitsift_##name##_load("saved", NULL, &before));                                      \
        OK(bitsift_##name##_map("saved", BITSIFT_MAP_READ, NULL, &mapped));                     \
        FAILS(READ_ONLY, write);                                                                \
        bitsift_##name##_free(mapped);                                                          \
        OK(bitsift_##name##_map("saved", BITSIFT_MAP_WRITE, NULL, &mapped));                    \
        OK(write);                                                                              \
        OK(bitsift_##name##_flush(mapped));                                                     \
        FAILS(NULL, bitsift_##name##_flush(NULL));                                              \
        FAILS(BUSY, bitsift_##name##_save(before, "saved"));                                    \
        OK(bitsift_##name##_load("saved", NULL, &after));                                       \
        CHECK(bitsift_##name##_equal(after, mapped) && !bitsift_##name##_equal(after, before)); \
        bitsift_##name##_free(mapped);                                                          \
        bitsift_##name##_free(before);                                                          \
        bitsift_##name##_free(after);                                                           \
    } while (0)

#endif  // HANDLE_CHECKS_H
