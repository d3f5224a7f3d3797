// Go's cgo on the C ABI: with_cgo save|find FILE KEY...
package main

// #cgo LDFLAGS: -lbitsift
// #include <stdlib.h>
// #include <bitsift.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"unsafe"
)

func check(status C.bitsift_status) {
	if status != C.BITSIFT_OK {
		log.Fatal(C.GoString(C.bitsift_status_message(status)))
	}
}

// The library keeps no key past the call, so a string needs no copy.
func data(key string) unsafe.Pointer {
	return unsafe.Pointer(unsafe.StringData(key))
}

func set(bloom *C.bitsift_bloom, key string) C.bitsift_status {
	if integer, err := strconv.ParseInt(key, 10, 64); err == nil {
		return C.bitsift_bloom_set_u64(bloom, C.uint64_t(integer))
	}
	return C.bitsift_bloom_set(bloom, data(key), C.size_t(len(key)))
}

func test(bloom *C.bitsift_bloom, key string) C.bool {
	if integer, err := strconv.ParseInt(key, 10, 64); err == nil {
		return C.bitsift_bloom_test_u64(bloom, C.uint64_t(integer))
	}
	return C.bitsift_bloom_test(bloom, data(key), C.size_t(len(key)))
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: with_cgo save|find FILE KEY...")
	}
	command, path, keys := os.Args[1], C.CString(os.Args[2]), os.Args[3:]
	defer C.free(unsafe.Pointer(path))
	var bloom *C.bitsift_bloom
	defer func() { C.bitsift_bloom_free(bloom) }()

	if command == "save" {
		check(C.bitsift_bloom_create(1000, 1e-6, nil, &bloom))
		for _, key := range keys {
			check(set(bloom, key))
		}
		check(C.bitsift_bloom_save(bloom, path))
		return
	}
	check(C.bitsift_bloom_load(path, nil, &bloom))
	for _, key := range keys {
		if test(bloom, key) {
			fmt.Println("maybe")
		} else {
			fmt.Println("absent")
		}
	}
}
