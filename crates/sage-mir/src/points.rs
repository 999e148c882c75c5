//! Sets of the points of a body's graph.

use std::ops::Range;

use crate::graph::Point;

/// Sorted ranges that do not touch.
#[derive(Default)]
pub(crate) struct PointSet(Vec<Range<Point>>);

impl PointSet {
    pub fn new(mut ranges: Vec<Range<Point>>) -> PointSet {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        ranges.shrink_to_fit();
        PointSet(ranges)
    }

    pub fn contains(&self, point: Point) -> bool {
        self.end_of_run(point).is_some()
    }

    /// If the set has the point, the first one after it that it lacks.
    pub fn end_of_run(&self, point: Point) -> Option<Point> {
        let range = self.0.get(self.0.partition_point(|range| range.end <= point))?;
        (range.start <= point).then_some(range.end)
    }

    /// From its first point to just after its last.
    pub fn hull(&self) -> Option<Range<Point>> {
        Some(self.0.first()?.start..self.0.last()?.end)
    }

    pub fn intersection(&self, other: &PointSet) -> PointSet {
        let mut common = Vec::new();
        for range in &self.0 {
            let later = &other.0[other.0.partition_point(|it| it.end <= range.start)..];
            let met = later.iter().take_while(|it| it.start < range.end);
            common.extend(met.map(|it| it.start.max(range.start)..it.end.min(range.end)));
        }
        PointSet(common)
    }
}
