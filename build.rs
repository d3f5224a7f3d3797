//! Generates the C header into `OUT_DIR`. A test fails if `include/bitsift.h` differs; `make header` copies it.

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=BITSIFT_TARGET={}", variable("TARGET"));
    #[cfg(feature = "capi")]
    generate_header();
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("cargo sets this")
}

#[cfg(feature = "capi")]
fn generate_header() {
    let mut template = include_str!("src/ffi/template.h").to_owned();
    for part in ["VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION"] {
        template = template.replace(&format!("@{part}@"), &variable(&format!("CARGO_PKG_{part}")));
    }
    let (header, trailer) =
        template.split_once("\n@DECLARATIONS@\n").expect("the template has a place for them");
    let mut config = cbindgen::Config::from_file("src/ffi/cbindgen.toml").expect("the settings are valid");
    (config.header, config.trailer) = (Some(header.into()), Some(trailer.trim_end().into()));
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    bindings.expect("the sources parse").write_to_file(format!("{}/bitsift.h", variable("OUT_DIR")));
}
