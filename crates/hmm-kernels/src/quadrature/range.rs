//! Where to look for a function's mass.

/// Each cut lies this many times as far from its hump as the one before.
const LADDER: f64 = 4.0;

/// The values that one coordinate takes, and the humps near which the function's mass lies. No rule
/// can find a narrow hump of which it was not told.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    low: f64,
    high: f64,
    /// Centres and widths.
    humps: Vec<(f64, f64)>,
}

/// An interval of t, which stands for a part of a range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub from: f64,
    pub to: f64,
    /// For an endless part, its edge and signed scale: x = edge + scale·(1 − t)/t. Otherwise x = t.
    tail: Option<(f64, f64)>,
}

impl Span {
    /// x and ln |dx/dt|.
    pub fn at(&self, t: f64) -> (f64, f64) {
        match self.tail {
            Some((edge, scale)) => (edge + scale * (1.0 - t) / t, scale.abs().ln() - 2.0 * t.ln()),
            None => (t, 0.0),
        }
    }

    pub fn halves(self) -> [Self; 2] {
        let middle = f64::midpoint(self.from, self.to);
        [Self { to: middle, ..self }, Self { from: middle, ..self }]
    }
}

impl Range {
    /// The whole line, for a function with a hump of about this centre and width.
    pub fn line(centre: f64, width: f64) -> Self {
        Self { low: f64::NEG_INFINITY, high: f64::INFINITY, humps: vec![(centre, width)] }
    }

    /// A finite interval.
    pub fn between(low: f64, high: f64) -> Self {
        Self::line(f64::midpoint(low, high), (high - low) / 2.0).within(low, high)
    }

    /// The part of this range between two bounds, which may be infinite.
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }

    /// This range with one more hump.
    pub fn with_hump(mut self, centre: f64, width: f64) -> Self {
        self.humps.push((centre, width));
        self
    }

    /// The range of a product of two functions: the common values, and the humps of both.
    pub fn meet(&self, other: &Self) -> Self {
        let others = other.humps.iter().filter(|hump| !self.humps.contains(hump));
        let humps = self.humps.iter().chain(others).copied().collect();
        Self { humps, ..*self }.within(other.low, other.high)
    }

    /// Whether a value lies in the range.
    pub fn contains(&self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.humps
            .iter()
            .all(|&(centre, width)| width > 0.0 && (centre.abs() + LADDER * width).is_finite())
    }

    /// The relative error that comes of rounding x itself, near a narrow hump far from 0.
    pub(super) fn grain(&self) -> f64 {
        self.humps.iter().map(|(centre, width)| centre.abs() / width).fold(0.0, f64::max)
            * f64::EPSILON
    }

    /// The least interval that holds each hump out to so many of its widths.
    pub(super) fn hull(&self, widths: f64) -> (f64, f64) {
        let ends = self
            .humps
            .iter()
            .map(|&(centre, width)| (centre - widths * width, centre + widths * width));
        ends.fold((f64::INFINITY, f64::NEG_INFINITY), |all, end| {
            (all.0.min(end.0), all.1.max(end.1))
        })
    }

    /// The range in parts that grow with their distance from each hump, so that a rule on any one
    /// part sees what lies in it.
    pub(super) fn spans(&self) -> Vec<Span> {
        if self.low >= self.high {
            return Vec::new();
        }
        let (first, last) = self.hull(LADDER);
        let bounded =
            |bound: f64, otherwise: f64| if bound.is_finite() { bound } else { otherwise };
        let left = bounded(self.low, first.min(self.high));
        let right = bounded(self.high, last.max(self.low));
        let mut cuts = vec![left, right];
        for &(centre, width) in &self.humps {
            let steps = std::iter::successors(Some(width), |step| Some(step * LADDER));
            let steps = steps.take_while(|&step| step < (centre - left).max(right - centre));
            cuts.extend(steps.flat_map(|step| [centre - step, centre + step]));
        }
        cuts.retain(|cut| (left..=right).contains(cut));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let scale = (last - first) / (2.0 * LADDER);
        let tails = [(self.low, left, -scale), (self.high, right, scale)];
        let tails = tails.into_iter().filter(|(bound, ..)| bound.is_infinite());
        let tails =
            tails.map(|(_, edge, scale)| Span { from: 0.0, to: 1.0, tail: Some((edge, scale)) });
        cuts.array_windows().map(|&[from, to]| Span { from, to, tail: None }).chain(tails).collect()
    }
}
