// What the hardware allows: the memory and disk traffic of a job, with none of its logic.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "keys.hpp"

class BareMemory {
public:
    explicit BareMemory(uint64_t bytes) : lines((bytes + 63) / 64, Line{} + 1) {}

    // Reads a word of one random cache line for each hash, prefetched: from memory, much further ahead.
    void read_lines(std::span<const uint64_t> hashes) const {
        const size_t ahead = lines.size() * sizeof(Line) <= 8 << 20 ? 48 : 192;
        const Line *first = lines.data();
        uint64_t count = lines.size(), sum = 0;
        for (size_t i = 0; i < hashes.size(); i++) {
            if (i + ahead < hashes.size()) __builtin_prefetch(first + reduce(hashes[i + ahead], count));
            sum += first[reduce(hashes[i], count)][0];
        }
        keep(sum);
    }

    void read() const {
        Line even{}, odd{};
        for (size_t i = 0; i + 1 < lines.size(); i += 2) even ^= lines[i], odd ^= lines[i + 1];
        uint64_t sum = 0;
        for (int lane = 0; lane < 8; lane++) sum += even[lane] + odd[lane];
        keep(sum);
    }

    void update() {
        for (auto &line : lines) line = ~line;
    }

    void update_from(const BareMemory &other) {
        const Line *source = other.lines.data();
        for (auto &line : lines) line ^= *source++;
    }

private:
    using Line = uint64_t __attribute__((vector_size(64)));
    std::vector<Line> lines;
};

// Calls `transfer(file, offset)` until `size` bytes have moved, and returns the open file.
inline int transfer_all(const std::string &path, int flags, size_t size, auto transfer) {
    int file = open(path.c_str(), flags, 0600);
    for (size_t done = 0; done < size;) {
        ssize_t moved = transfer(file, done);
        if (moved <= 0) fail("cannot use " + path);
        done += moved;
    }
    return file;
}

inline void plain_write(const std::string &path, const void *data, size_t size) {
    int file = transfer_all(path, O_WRONLY | O_CREAT | O_TRUNC, size, [&](int file, size_t at) {
        return write(file, static_cast<const char *>(data) + at, size - at);
    });
    if (fsync(file) || close(file)) fail("cannot write " + path);
}

inline std::unique_ptr<char[]> plain_read(const std::string &path, size_t size) {
    std::unique_ptr<char[]> data(new char[size]);
    close(transfer_all(path, O_RDONLY, size, [&](int file, size_t at) { return read(file, &data[at], size - at); }));
    return data;
}

// A path beside the program, whose file is removed at the end of the scope.
struct ScratchFile {
    const std::string path;

    explicit ScratchFile(const char *name) : path(program_invocation_name + std::string(".") + name) { remove(); }
    ~ScratchFile() { remove(); }
    void remove() const { unlink(path.c_str()); }
};
