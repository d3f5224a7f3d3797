// Node's koffi on the C ABI: node with_koffi.js save|find FILE KEY...
const library = require("koffi").load("libbitsift.so");

const message = library.func("const char *bitsift_status_message(int32_t)");
const create = library.func("int32_t bitsift_bloom_create(uint64_t, double, void *, _Out_ void **)");
const load = library.func("int32_t bitsift_bloom_load(const char *, void *, _Out_ void **)");
const save = library.func("int32_t bitsift_bloom_save(void *, const char *)");
const free = library.func("void bitsift_bloom_free(void *)");
// A key's length is in UTF-8 bytes, which a string's own length is not.
const withBytes = (call) => (bloom, text) => call(bloom, Buffer.from(text), Buffer.byteLength(text));
const setText = withBytes(library.func("int32_t bitsift_bloom_set(void *, const void *, size_t)"));
const testText = withBytes(library.func("bool bitsift_bloom_test(void *, const void *, size_t)"));
// A Number has only 53 bits.
const withInteger = (call) => (bloom, digits) => call(bloom, BigInt.asUintN(64, BigInt(digits)));
const setInteger = withInteger(library.func("int32_t bitsift_bloom_set_u64(void *, uint64_t)"));
const testInteger = withInteger(library.func("bool bitsift_bloom_test_u64(void *, uint64_t)"));

function check(status) {
  if (status !== 0) throw new Error(message(status));
}

const [command, path, ...keys] = process.argv.slice(2);
const out = [null];
check(command === "save" ? create(1000, 1e-6, null, out) : load(path, null, out));
const [bloom] = out;
for (const key of keys) {
  const [set, test] = /^-?\d+$/.test(key) ? [setInteger, testInteger] : [setText, testText];
  if (command === "save") check(set(bloom, key));
  else console.log(test(bloom, key) ? "maybe" : "absent");
}
if (command === "save") check(save(bloom, path));
free(bloom);
