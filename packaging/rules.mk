# Installing, packing, and checking that the result can be used. See docs/install.md.
.PHONY: cmake-library dist abi test-packaging

# Every build that these rules start shares one cargo directory, so the crate is optimised once.
CARGO_DIR := $(abspath $(RELEASE)/..)

cmake-library: $(VENV)/has/cmake
	$(VENV)/bin/cmake -B build/cmake -DCMAKE_INSTALL_LIBDIR=lib -DBITSIFT_CARGO_DIR="$(CARGO_DIR)"
	MAKEFLAGS=--no-print-directory $(VENV)/bin/cmake --build build/cmake

dist: cmake-library
	rm -rf build/dist
	$(VENV)/bin/cpack --config build/cmake/CPackConfig.cmake -B build/dist

# Adds what is new in the header to the record of the ABI.
abi: $(VENV)/has/pycparser
	$(VENV)/bin/python packaging/abi.py --update

test: test-packaging

test-packaging: library dist $(addprefix $(VENV)/has/,pkgconf pycparser pytest)
	CARGO_TARGET_DIR="$(CARGO_DIR)" $(VENV)/bin/pytest --quiet -p no:cacheprovider packaging
