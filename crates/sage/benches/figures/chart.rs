//! The race's ratios as bars on a logarithmic scale, in SVG.

use crate::measure::shown;
use crate::race::{FIGURES, Figures};

const COLOURS: [&str; 4] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"];
const WIDTH: usize = 760;
/// Where the bars start, which stands for a ratio of 1.
const LEFT: f64 = 200.0;
const DECADE: f64 = 170.0;
const TOP: usize = 60;
const BAR: usize = 12;

pub fn drawn(crates: &[(&str, Figures)]) -> String {
    let group = BAR * (crates.len() + 1);
    let (bottom, mut parts) = (TOP + group * FIGURES.len(), Vec::new());
    parts.push(text(LEFT, 20, "start", "How many times faster or smaller Sage is than its peer"));
    for ratio in [1.0, 10.0, 100.0, 1000.0] {
        parts.push(format!(r##"<path d="M{:.0} {TOP}V{bottom}" stroke="#ccc"/>"##, across(ratio)));
        parts.push(text(across(ratio), bottom + 14, "middle", &format!("{ratio}x")));
    }
    for (row, name) in FIGURES.iter().enumerate() {
        let name = name.replace('`', "").replace(", MB", "");
        parts.push(text(LEFT - 8.0, TOP + group * row + group / 2, "end", &name));
    }
    for (index, ((name, ratios), colour)) in crates.iter().zip(COLOURS).enumerate() {
        let key = LEFT + 110.0 * index as f64;
        parts.extend([bar(key, 34, 12.0, colour), text(key + 16.0, 44, "start", name)]);
        for (row, ratio) in ratios.iter().enumerate().filter(|(_, ratio)| ratio.is_finite()) {
            let (top, end) = (TOP + group * row + BAR * index, across(*ratio).max(LEFT));
            parts.extend([bar(LEFT, top, end - LEFT, colour), text(end + 4.0, top + BAR - 2, "start", &shown(*ratio))]);
        }
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{}\" font-family=\"sans-serif\" \
         font-size=\"11\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        bottom + 24,
        parts.join("\n")
    )
}

fn across(ratio: f64) -> f64 {
    LEFT + DECADE * ratio.log10()
}

fn bar(left: f64, top: usize, width: f64, colour: &str) -> String {
    format!(r#"<rect x="{left:.0}" y="{top}" width="{width:.0}" height="{}" fill="{colour}"/>"#, BAR - 1)
}

fn text(across: f64, down: usize, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{across:.0}" y="{down}" text-anchor="{anchor}">{words}</text>"#)
}
