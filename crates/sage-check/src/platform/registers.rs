//! The registers that inline assembly can name, on x86-64 and AArch64.

use super::Platform;

pub(crate) struct Class {
    pub name: &'static str,
    /// In bytes, of the values that it takes. With none, it can only be clobbered.
    pub sizes: &'static [u64],
    pub modifiers: &'static str,
    /// The target feature that a value in it needs.
    pub feature: Option<&'static str>,
}

const fn class(name: &'static str, sizes: &'static [u64], modifiers: &'static str, feature: &'static str) -> Class {
    Class { name, sizes, modifiers, feature: if feature.is_empty() { None } else { Some(feature) } }
}

const X86_64: &[Class] = &[
    class("reg", &[2, 4, 8], "lxer", ""),
    class("reg_abcd", &[2, 4, 8], "lhxer", ""),
    class("reg_byte", &[1], "", ""),
    class("xmm_reg", &[4, 8, 16], "xyz", "sse"),
    class("ymm_reg", &[4, 8, 16, 32], "xyz", "avx"),
    class("zmm_reg", &[4, 8, 16, 32, 64], "xyz", "avx512f"),
    class("kreg", &[1, 2, 4, 8], "", "avx512f"),
    class("kreg0", &[], "", ""),
    class("mmx_reg", &[], "", ""),
    class("x87_reg", &[], "", ""),
    class("tmm_reg", &[], "", ""),
];

const AARCH64: &[Class] = &[
    class("reg", &[1, 2, 4, 8], "wx", ""),
    class("vreg", &[1, 2, 4, 8, 16], "bhsdqv", "neon"),
    class("vreg_low16", &[1, 2, 4, 8, 16], "bhsdqv", "neon"),
    class("preg", &[], "", ""),
];

/// The hardware behind a name: `al`, `eax` and `rax` are one.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) struct Storage {
    bank: &'static str,
    number: u8,
}

impl Platform<'_> {
    /// None on a processor without a table.
    pub fn classes(self) -> Option<&'static [Class]> {
        if self.is("x86_64") { Some(X86_64) } else { self.is("aarch64").then_some(AARCH64) }
    }

    /// The name of its class, and its storage. None if it is unknown or reserved.
    pub fn register(self, name: &str) -> Option<(&'static str, Storage)> {
        if self.is("x86_64") { x86_register(name) } else { aarch64_register(name) }
    }
}

/// Splits `r10d` into `r`, 10 and `d`.
fn numbered(name: &str) -> Option<(&str, u8, &str)> {
    let (prefix, rest) = name.split_at(name.find(|character: char| character.is_ascii_digit())?);
    let suffix = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((prefix, rest[..rest.len() - suffix.len()].parse().ok()?, suffix))
}

fn x86_register(name: &str) -> Option<(&'static str, Storage)> {
    let position = |names: &str| names.split(' ').position(|it| it == name).map(|it| it as u8);
    let word = ["ax cx dx si di", "eax ecx edx esi edi", "rax rcx rdx rsi rdi"].into_iter().find_map(position);
    let (class, bank, number) = match numbered(name) {
        None if let Some(number) = word => ("reg", "general", number),
        None if name == "st" => ("x87_reg", "st", 0),
        None => ("reg_byte", "general", position("al cl dl sil dil bl")?),
        Some(("r", number @ 8..16, "" | "d" | "w")) => ("reg", "general", number),
        Some(("r", number @ 8..16, "b")) => ("reg_byte", "general", number),
        Some(("xmm", number @ 0..16, "")) => ("xmm_reg", "vector", number),
        Some(("ymm", number @ 0..16, "")) => ("ymm_reg", "vector", number),
        Some(("xmm" | "ymm" | "zmm", number @ 0..32, "")) => ("zmm_reg", "vector", number),
        Some(("k", 0, "")) => ("kreg0", "mask", 0),
        Some(("k", number @ 1..8, "")) => ("kreg", "mask", number),
        Some(("mm", number @ 0..8, "")) => ("mmx_reg", "mm", number),
        Some(("st(", number @ 0..8, ")")) => ("x87_reg", "st", number),
        Some(("tmm", number @ 0..8, "")) => ("tmm_reg", "tile", number),
        Some(_) => return None,
    };
    Some((class, Storage { bank, number }))
}

fn aarch64_register(name: &str) -> Option<(&'static str, Storage)> {
    let (class, number) = match numbered(name) {
        None if matches!(name, "lr" | "wlr") => ("reg", 30),
        None if name == "ffr" => ("preg", 16),
        Some(("x" | "w", number @ (0..=18 | 20..=28 | 30), "")) => ("reg", number),
        Some(("b" | "h" | "s" | "d" | "q" | "v" | "z", number @ 0..32, "")) => ("vreg", number),
        Some(("p", number @ 0..16, "")) => ("preg", number),
        _ => return None,
    };
    Some((class, Storage { bank: class, number }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table of errors is compared with the rustc at hand, and so shows one processor only.
    #[test]
    fn names_of_one_register_overlap() {
        let overlap = |find: fn(&str) -> Option<(&'static str, Storage)>, names: [&str; 2]| {
            Some(find(names[0])?.1 == find(names[1])?.1)
        };
        let on_x86 = [["al", "rax"], ["r8d", "r9"], ["xmm3", "zmm3"], ["rbx", "rax"]];
        assert_eq!(on_x86.map(|it| overlap(x86_register, it)), [Some(true), Some(false), Some(true), None]);
        let on_arm = [["w30", "lr"], ["x1", "v1"], ["d2", "q2"], ["x29", "x0"]];
        assert_eq!(on_arm.map(|it| overlap(aarch64_register, it)), [Some(true), Some(false), Some(true), None]);
    }
}
