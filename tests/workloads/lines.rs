// Iterators and closures, inlined many levels deep. Without the standard library, so that it stays small.
#![no_std]

struct Mixer(u64);

impl Mixer {
    #[inline(always)]
    fn add(&mut self, value: u64) {
        self.0 = (self.0 ^ self.0 >> 29).wrapping_mul(31).wrapping_add(value);
    }

    #[inline(never)]
    fn add_squares(&mut self, limit: u64) {
        (0..limit).map(|n| n.wrapping_mul(n)).filter(|n| n % 3 != 0).for_each(|n| self.add(n));
    }
}

#[no_mangle]
pub extern "C" fn churn(limit: u64) -> u64 {
    let mut mixer = Mixer(1);
    (0..limit).rev().for_each(|n| mixer.add_squares(n));
    mixer.0
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
