//! Clocks and memory gauges. Memory is read from `/proc`, so it is not a number on other systems than Linux.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// What a command that must succeed prints. A check that lists places which it could not check has done its work too.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let has_listed = output.status.code() == Some(2) && !printed.is_empty();
    ensure!(
        output.status.success() || has_listed,
        "{command:?} failed: {printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(printed)
}

pub fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    Ok(timed(work)?.1)
}

/// What the work gives, and its milliseconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = work()?;
    Ok((result, start.elapsed().as_secs_f64() * 1000.0))
}

/// The first `warm_ups` runs are not counted.
pub fn median(warm_ups: usize, runs: usize, mut figure: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(median_of((0..warm_ups + runs).map(|_| figure()).collect::<Result<Vec<_>>>()?.split_off(warm_ups)))
}

pub fn median_of(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The tenth percentile, by nearest rank: of 30 figures, the third lowest.
pub fn lowest_tenth_of(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len().div_ceil(10) - 1]
}

pub fn highest_of(figures: &[f64]) -> f64 {
    figures.iter().copied().fold(f64::NAN, f64::max)
}

/// The milliseconds and the peak megabytes of a long command, which is looked at every few milliseconds.
pub fn time_and_peak(command: &mut Command) -> Result<(f64, f64)> {
    let (start, mut peak) = (Instant::now(), f64::NAN);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    while child.try_wait()?.is_none() {
        peak = peak.max(Memory::Peak.of_process(&folder_of(child.id())).unwrap_or(f64::NAN));
        std::thread::sleep(Duration::from_millis(3));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((start.elapsed().as_secs_f64() * 1000.0, peak))
}

#[derive(Copy, Clone)]
pub enum Memory {
    Peak,
    Resident,
    /// Each shared page is divided among the processes that map it.
    Proportional,
}

impl Memory {
    /// In megabytes, with the processes that it has started.
    pub fn of(self, process: u32) -> f64 {
        let folder = folder_of(process);
        let threads = folder.join("task").read_dir().into_iter().flatten().flatten();
        let lists: String =
            threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
        let children = lists.split_whitespace().flat_map(str::parse).map(|child| self.of(child));
        self.of_process(&folder).unwrap_or(f64::NAN) + children.filter(|size| size.is_finite()).sum::<f64>()
    }

    fn of_process(self, folder: &Path) -> Option<f64> {
        let (file, field) = match self {
            Memory::Peak => ("status", "VmHWM:"),
            Memory::Resident => ("status", "VmRSS:"),
            Memory::Proportional => ("smaps_rollup", "Pss:"),
        };
        let text = std::fs::read_to_string(folder.join(file)).ok()?;
        let kilobytes = text.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?;
        Some(kilobytes.parse::<f64>().ok()? / 1024.0)
    }
}

fn folder_of(process: u32) -> PathBuf {
    PathBuf::from(format!("/proc/{process}"))
}

/// With about three significant digits, and empty for what was not measured.
pub fn shown(figure: f64) -> String {
    match figure {
        _ if !figure.is_finite() => String::new(),
        _ if figure.fract() == 0.0 => figure.to_string(),
        100.0.. => format!("{figure:.0}"),
        10.0.. => format!("{figure:.1}"),
        _ => format!("{figure:.2}"),
    }
}

pub fn print_heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn print_row(name: &str, figures: &[f64]) {
    println!("| {name} | {} |", figures.iter().copied().map(shown).collect::<Vec<_>>().join(" | "));
}
