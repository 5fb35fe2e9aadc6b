// Rust's default allocator: boxes, a zeroed vector, an over-aligned type and a growing vector.
// @needs: rustc
// @build: rustc -O -g --crate-name prog -o prog "$SRC"
// @total: alloc-count 200 0% *prog*main*;**;*leak_box*
// @total: alloc-count 0 0% *leak_box*;**;*alloc::alloc::*
// @total: live-bytes 51200 0% *leak_box*
// @total: alloc-count 200 0% *aligned_box*
// @total: alloc-bytes 102400 0% *aligned_box*
// @total: live-bytes 0 0% *aligned_box*
// @total: peak-bytes 6000000 0% *zeroed_vector*
// @total: live-bytes 0 0% *zeroed_vector*
// @total: alloc-count 10 0% *growing_vector*
// @total: live-bytes 10000 0% *growing_vector*
fn black_box<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

#[repr(align(512))]
struct Sector(#[allow(dead_code)] [u8; 512]);

#[inline(never)]
fn leak_box() {
    black_box(Box::leak(Box::new([1u8; 256])));
}

#[inline(never)]
fn aligned_box() {
    black_box(&Box::new(Sector([2; 512])));
}

#[inline(never)]
fn zeroed_vector() -> usize {
    black_box(&vec![0u8; 6_000_000]).len()
}

#[inline(never)]
fn growing_vector() -> usize {
    let mut bytes = Vec::<u8>::new();
    for step in 1..=10 {
        bytes.reserve_exact(1000);
        bytes.resize(step * 1000, 3);
        black_box(&mut bytes);
    }
    black_box(bytes.leak()).len()
}

fn main() {
    for _ in 0..200 {
        leak_box();
        aligned_box();
    }
    println!("{} {}", zeroed_vector(), growing_vector());
}
