//! The features that `#[target_feature]` can turn on.

use sage_ir::attribute::{Attributes, Meta};
use sage_ir::id::DefId;
use sage_ir::tokens::split_commas;
use sage_resolve::{Db, DefFlags, crate_cfg, def_info, header_of};

use super::Platform;

// The stable ones, each with those that it implies directly, as `rustc --print cfg -C target-feature=+NAME` shows.
const X86: &str = "adx aes:sse2 avx:sse4.2 avx2:avx avx512bf16:avx512bw avx512bitalg:avx512bw avx512bw:avx512f \
    avx512cd:avx512f avx512dq:avx512f avx512f:avx2,f16c,fma avx512fp16:avx512bw avx512ifma:avx512f \
    avx512vbmi:avx512bw avx512vbmi2:avx512bw avx512vl:avx512f avx512vnni:avx512f \
    avx512vp2intersect:avx512f avx512vpopcntdq:avx512f avxifma:avx2 avxneconvert:avx2 avxvnni:avx2 \
    avxvnniint16:avx2 avxvnniint8:avx2 bmi1 bmi2 cmpxchg16b f16c:avx fma:avx fxsr gfni:sse2 kl:sse2 \
    lzcnt movbe pclmulqdq:sse2 popcnt rdrand rdseed sha:sse2 sha512:avx2 sm3:avx sm4:avx2 sse \
    sse2:sse sse3:sse2 sse4.1:ssse3 sse4.2:sse4.1 sse4a:sse3 ssse3:sse3 tbm vaes:aes,avx2 \
    vpclmulqdq:avx,pclmulqdq widekl:kl xsave xsavec:xsave xsaveopt:xsave xsaves:xsave";
const AARCH64: &str = "aes:neon bf16 bti crc dit dotprod:neon dpb dpb2:dpb f32mm:sve f64mm:sve fcma:neon fhm:fp16 flagm \
    fp16:neon frintts i8mm jsconv:neon lor lse mte neon paca pacg pan pmuv3 rand ras rcpc rcpc2:rcpc \
    rdm:neon sb sha2:neon sha3:sha2 sm4:neon spe ssbs sve:neon sve2:sve sve2-aes:aes,sve2 \
    sve2-bitperm:sve2 sve2-sha3:sha3,sve2 sve2-sm4:sm4,sve2 vh";

/// Those that the function's attributes name.
pub(crate) fn written_features(db: &dyn Db, def: DefId) -> Vec<String> {
    if !def_info(db, def).flags.contains(DefFlags::TARGET_FEATURE) {
        return Vec::new();
    }
    let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
    let lists = attributes.0.iter().filter(|meta| meta.name().as_str() == "target_feature");
    let strings = lists.flat_map(|meta| split_commas(meta.arguments())).filter_map(|entry| Meta::of(entry).string());
    strings.flat_map(|names| names.split(',').map(str::to_owned).collect::<Vec<_>>()).collect()
}

impl Platform<'_> {
    /// None if that is not known.
    pub fn has_feature(self, name: &str) -> Option<bool> {
        let is_listed = self.implied_by(name).is_some();
        (is_listed || self.features().is_some() && !self.may_know_more).then_some(is_listed)
    }

    /// Whether `wanted` is among `features` or follows from them. None if that is not known.
    pub fn implies(self, features: &[String], wanted: &str) -> Option<bool> {
        let (mut pending, mut is_certain) = (features.iter().map(String::as_str).collect::<Vec<_>>(), true);
        while let Some(feature) = pending.pop() {
            match self.implied_by(feature) {
                _ if feature == wanted => return Some(true),
                Some(implied) => pending.extend(implied.split_terminator(',')),
                None => is_certain = false,
            }
        }
        is_certain.then_some(false)
    }

    /// Whether the whole crate is compiled with it.
    pub fn is_enabled(self, feature: &str) -> bool {
        self.cfg.has_value("target_feature", feature)
    }

    /// There a missing feature is caught when the program is loaded.
    pub fn are_features_safe(self) -> bool {
        self.cfg.has_value("target_family", "wasm")
    }

    fn implied_by(self, name: &str) -> Option<&'static str> {
        let mut rows = self.features()?.split(' ').map(|row| row.split_once(':').unwrap_or((row, "")));
        rows.find(|(feature, _)| *feature == name).map(|(_, implied)| implied)
    }

    fn features(self) -> Option<&'static str> {
        if self.is_x86() { Some(X86) } else { self.is("aarch64").then_some(AARCH64) }
    }
}
