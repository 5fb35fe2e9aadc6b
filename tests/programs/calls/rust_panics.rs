// Panics are caught, drop what they cross, and print the backtraces that they would.
// @needs: rustc
// @build: rustc -O -g --crate-name prog -o prog "$SRC"
// @run: sh -c 'RUST_BACKTRACE=1 ./prog 2>&1 | sed "s/ ([0-9]*) panicked/ panicked/"'
// @total: calls 9 0% prog::main;**;prog::guarded;prog::check$
// @total: calls 9 0% prog::guarded;**;prog::release$
// @total: calls 9 0% prog::main;prog::tally$
struct Guard(u64);

#[inline(never)]
fn release(value: u64) {
    println!("released {}", value);
}

impl Drop for Guard {
    fn drop(&mut self) {
        release(self.0)
    }
}

#[inline(never)]
fn check(value: u64) -> u64 {
    assert!(value % 3 != 0, "a multiple of three");
    value * 1001
}

#[inline(never)]
fn guarded(value: u64) -> u64 {
    let _guard = Guard(value);
    check(value) + 1
}

#[inline(never)]
fn tally(result: Option<u64>) {
    println!("{:?}", result);
}

fn main() {
    for value in 0..9 {
        tally(std::panic::catch_unwind(|| guarded(value)).ok());
    }
}
