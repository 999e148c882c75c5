#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| sage_fuzz::check(input));
