.PHONY: test-examples test-languages lint-examples spark

EXAMPLES := build/examples
# `make test-languages GO=go` uses your own Go.
GO ?= $(EXAMPLES)/go/bin/go
TEST_LANGUAGES = LD_LIBRARY_PATH=$(abspath $(RELEASE)) NODE_PATH=$(abspath $(EXAMPLES))/node_modules \
	$(PYTEST) examples/languages

test: test-examples
test-examples: $(EXAMPLES)/with_cpp $(addprefix $(VENV)/has/,bitsift pytest)
	LANGUAGES="ctypes package cpp" $(TEST_LANGUAGES)

test-languages: $(addprefix $(EXAMPLES)/,with_cpp with_cgo node_modules/koffi) $(addprefix $(VENV)/has/,bitsift pytest)
	LANGUAGES="ctypes package cpp go node" $(TEST_LANGUAGES)

$(EXAMPLES)/with_cpp: examples/languages/with_cpp.cpp $(shell find include -type f) | library
	mkdir -p $(@D)
	$(CXX) -std=c++17 $(WARNINGS) -Iinclude $< -o $@ -L$(RELEASE) -lbitsift

$(EXAMPLES)/go/bin/go:
	@command -v micromamba >/dev/null || { echo "Set GO to Go 1.20 or later, or install micromamba"; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(EXAMPLES))/go --channel conda-forge go-nocgo

$(EXAMPLES)/with_cgo: examples/languages/with_cgo.go include/bitsift.h | library $(filter $(EXAMPLES)/%,$(GO))
	CGO_ENABLED=1 CC="$(CC)" CGO_CFLAGS=-I$(abspath include) CGO_LDFLAGS=-L$(abspath $(RELEASE)) \
		GOCACHE=$(abspath $(EXAMPLES))/go-cache $(GO) build -o $@ $<

$(EXAMPLES)/node_modules/koffi:
	@command -v npm >/dev/null || { echo "The Node example needs node and npm"; exit 1; }
	npm install --silent --no-audit --prefix $(EXAMPLES) koffi

lint: lint-examples
lint-examples: $(addprefix $(VENV)/has/,bitsift mypy)
	$(MYPY) examples/languages/with_*.py examples/spark

spark: $(addprefix $(VENV)/has/,bitsift numpy pandas pyarrow pyspark)
	@command -v java >/dev/null || { echo "Spark needs Java 17 or later"; exit 1; }
	PATH="$(abspath $(VENV))/bin:$$PATH" SPARK_LOCAL_IP=127.0.0.1 python examples/spark/prune_join.py
