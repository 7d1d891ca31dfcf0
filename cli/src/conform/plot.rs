//! Scatter plots of error against argument, as SVG.

use std::collections::BTreeSet;

use maud::{Markup, html};
use ogive_conformance::Measure;

const LEFT: f64 = 44.0;
const WIDTH: f64 = 300.0;
const TOP: f64 = 10.0;
const HEIGHT: f64 = 120.0;
/// The powers of ten that the error over its budget spans. What lies outside is drawn at the edge.
const DECADES: [f64; 2] = [-3.0, 1.0];

/// The measures that share a colour.
pub struct Series<'a> {
    pub colour: &'static str,
    pub measures: Vec<&'a Measure>,
}

impl Series<'_> {
    /// Each finite value of the argument, with the error there as a share of its budget.
    fn points<'a>(&'a self, argument: &'a str) -> impl Iterator<Item = (f64, f64)> + 'a {
        let points = self.measures.iter().flat_map(move |measure| {
            let values =
                measure.arguments.iter().filter(move |(name, _)| name == argument).flat_map(|(_, x)| x);
            values.zip(&measure.errors).map(|(&x, error)| (x, error / measure.budget))
        });
        points.filter(|(x, _)| x.is_finite())
    }
}

fn height(share: f64) -> f64 {
    let [low, high] = DECADES;
    TOP + HEIGHT * (high - share.log10().clamp(low, high)) / (high - low)
}

fn label(x: f64) -> String {
    match x.abs() {
        0.0 => "0".into(),
        0.01..1e4 => format!("{x:.2}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => format!("{x:.0e}"),
    }
}

/// Arguments span hundreds of decades of both signs, so the points are spaced evenly, in rising order.
pub fn plot(argument: &str, series: &[Series<'_>]) -> Markup {
    let mut values: Vec<_> =
        series.iter().flat_map(|series| series.points(argument)).map(|(x, _)| x).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let last = values.len().saturating_sub(1);
    let place = |rank: usize| LEFT + WIDTH * rank as f64 / last.max(1) as f64;
    let dots = |series: &Series<'_>| {
        let at =
            |(x, share)| (place(values.partition_point(|&other| other < x)) as u32, height(share) as u32);
        let pixels: BTreeSet<_> = series.points(argument).map(at).collect();
        pixels.iter().map(|(x, y)| format!("M{x} {y}h0")).collect::<String>()
    };
    let ticks: BTreeSet<_> =
        (0..=4).map(|quarter| last * quarter / 4).filter(|&rank| rank < values.len()).collect();
    html! {
        svg viewBox="0 0 370 170" role="img" aria-label={ "Error against " (argument) } {
            @for (share, text) in [(10.0, "10×"), (1.0, "budget"), (0.1, "0.1"), (0.01, "0.01"), (0.001, "0.001")] {
                path.grid.budget[share == 1.0] d={ "M" (LEFT) " " (height(share)) "h" (WIDTH) } {}
                text.end x=(LEFT - 6.0) y=(height(share) + 3.0) { (text) }
            }
            @for rank in ticks {
                text x=(place(rank).round()) y=(TOP + HEIGHT + 16.0) { (label(values[rank])) }
            }
            text.name x=(LEFT + WIDTH / 2.0) y=(TOP + HEIGHT + 33.0) { (argument) }
            @for series in series {
                path.dots stroke=(series.colour) d=(dots(series)) {}
            }
        }
    }
}
