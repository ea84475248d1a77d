fn main() {
    println!("cargo::rustc-check-cfg=cfg(kernel_only)");
    println!("cargo::rustc-cfg=kernel_only");
}
