// Rust's older scheme writes "::" as "..", so a path can look like a compiler's suffix (.clone).
// @needs: rustc
// @variant: legacy FLAGS=-g
// @variant: legacy-symbols FLAGS=
// @variant: v0 FLAGS='-g -Csymbol-mangling-version=v0'
// @variant: v0-symbols FLAGS=-Csymbol-mangling-version=v0
// @build: rustc $FLAGS -O --crate-name prog -o prog "$SRC"
// @stack: cpu 30%-70% ^_start;**;prog::main;<prog::Wheel as core::clone::Clone>::clone
// @stack: cpu 30%-70% ^_start;**;prog::main;prog::apply*;prog::main::{*closure*}
// @stack: cpu 0%-0% _ZN*
// @stack: cpu 0%-0% _RN*
// @stack: cpu 0%-0% *$LT$*
// @stack: cpu 0%-0% prog::main::h*
struct Wheel(u64);

#[inline(always)]
fn spin(mut x: u64) -> u64 {
    for _ in 0..50_000_000 {
        x = (x ^ x >> 7).wrapping_mul(2654435761).wrapping_add(1);
    }
    x
}

impl Clone for Wheel {
    #[inline(never)]
    fn clone(&self) -> Self {
        Wheel(spin(self.0))
    }
}

#[inline(never)]
fn apply(action: &&dyn Fn(u64) -> u64, x: u64) -> u64 {
    unsafe { std::ptr::read_volatile(action)(x) + 1 }
}

fn main() {
    let wheel = Wheel(std::env::args().count() as u64).clone();
    let action: &dyn Fn(u64) -> u64 = &|x| spin(x + 1);
    println!("{}", apply(&action, wheel.0));
}
