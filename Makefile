# Each target sets up what it needs under build/ and target/.
.PHONY: all header demo test lint bench clean

all:
	cargo build --release

# Rewrites the committed header from the sources.
header:
	cargo check
	cp "$$(ls -t $${CARGO_TARGET_DIR:-target}/debug/build/bitsift-*/out/bitsift.h | head -n 1)" include/bitsift.h

clean:
	rm -rf build target
