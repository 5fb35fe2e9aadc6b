// Rust names, without hashes or $LT$ escapes: a trait object, a module, and an inlined function.
// @needs: rustc
// @variant: legacy MANGLING=
// @variant: v0 MANGLING=-Csymbol-mangling-version=v0
// @build: rustc $MANGLING -O -g --crate-name prog -o prog "$SRC"
// @stack: cpu 95% ^_start;**;prog::main
// @stack: cpu 65%-85% prog::main;<prog::Heavy as prog::Task>::run;prog::kernel::spin
// @stack: cpu 15%-35% prog::main;<prog::Light as prog::Task>::run;prog::kernel::spin
// @stack: cpu 90% prog::kernel::spin;*stir
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

mod kernel {
    #[inline(always)]
    fn stir(mut x: u64, rounds: u64) -> u64 {
        for _ in 0..rounds {
            x = (x ^ x >> 7).wrapping_mul(2654435761).wrapping_add(1);
        }
        x
    }

    #[inline(never)]
    pub fn spin(x: u64, rounds: u64) -> u64 {
        stir(x, rounds).rotate_left(3)
    }
}

trait Task {
    fn run(&self, x: u64) -> u64;
}

struct Heavy;
struct Light;

impl Task for Heavy {
    fn run(&self, x: u64) -> u64 {
        kernel::spin(x, 4_500_000) ^ 1
    }
}

impl Task for Light {
    fn run(&self, x: u64) -> u64 {
        kernel::spin(x, 1_500_000) ^ 2
    }
}

fn main() {
    let tasks: [&dyn Task; 2] = black_box([&Heavy, &Light]);
    let mut x = 1;
    for i in 0..100 {
        x = tasks[i % 2].run(x);
    }
    println!("{x}");
}
