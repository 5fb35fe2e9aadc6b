// Rust 1.63 has no std::hint::black_box.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn mixed(n: i32, text: &str, yes: bool, x: f64) -> i64 {
    black_box(text);
    n as i64 + yes as i64 + x as i64
}

fn main() {
    black_box(mixed(black_box(-1), black_box(&"abcdef"[..3]), black_box(true), black_box(2.5)));
}
