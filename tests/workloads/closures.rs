// Two closures of one function, which take a quarter and three quarters of the time.
// With `--cfg one_more`, an idle one comes first.
use std::hint::black_box;

#[inline(never)]
fn run(job: &dyn Fn(u64) -> u64) -> u64 {
    job(black_box(7))
}

fn main() {
    #[cfg(one_more)]
    black_box(run(black_box(&|seed: u64| seed + 1)));
    let short = |seed: u64| (0..40_000_000).fold(seed, |sum, step| black_box(sum ^ step));
    let long = |seed: u64| (0..120_000_000).fold(seed, |sum, step| black_box(sum.wrapping_add(step)));
    black_box(run(black_box(&short)) + run(black_box(&long)));
}
