// What the hardware allows: the memory traffic of a job, with none of its logic.
#pragma once

#include "keys.hpp"

class BareMemory {
  public:
    explicit BareMemory(uint64_t bytes) : lines((bytes + 63) / 64, Line{} + 1) {}

    // Reads a word of one random cache line for each hash, prefetched.
    void read_lines(std::span<const uint64_t> hashes) const {
        constexpr size_t AHEAD = 48;
        const Line *first = lines.data();
        uint64_t count = lines.size(), sum = 0;
        for (size_t i = 0; i < hashes.size(); i++) {
            if (i + AHEAD < hashes.size()) __builtin_prefetch(first + reduce(hashes[i + AHEAD], count));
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
