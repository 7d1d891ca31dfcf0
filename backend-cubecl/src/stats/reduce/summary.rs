//! What a team finds out about its span, for a sum, a variance or a logsumexp.
//!
//! For the last two a team sweeps its span twice: for a centre, and then for the terms about that centre. The
//! second launch does the same with the spans' [`Summary`]s, of which an element is the simplest case.
//!
//! Sums and squares are kept in range by counting in a [unit](super::scale) other than 1. A team whose first sweep
//! left the range repeats it in that unit.

use ogive_core::DType;
use ogive_core::real::select;

use super::division::Member;
use super::scale::{bias, convert, exponent};
use crate::code::{Element, Float, Int, Recorded, Slice, UNIT_BITS, Variable, usual_first, when};
use crate::sum::{Accumulator, Sum};

/// What is added up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Terms {
    Plain,
    /// Deviations from the mean, and their squares.
    Deviations,
    /// Exponentials of deviations from the largest element.
    Exponentials,
}

/// The numbers in a stored [`Summary`].
pub(super) const FIELDS: usize = 4;
/// A sum that nears the largest number is counted in units of two to this power, which no length can outgrow.
const WIDE_UNIT: usize = 40;
/// The exponents below the largest that a lane's sum leaves free, for the sum over all lanes.
const LANE_ROOM: usize = UNIT_BITS + 1;
/// Deviations of elements within two to plus or minus this power can be added up in the unit 1.
const MODERATE: usize = 64;

/// What is known of `count` elements.
///
/// | Terms | `centre` | `first` | `second` | `unit` |
/// |---|---|---|---|---|
/// | plain | their running sum | its rounding error | the two together | 1, or the wide one |
/// | deviations | near their mean | the sum of deviations | that of their squares | the largest element's exponent |
/// | exponentials | the largest | the sum of exponentials, less 1 | | 1 |
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub count: Float,
    pub centre: Float,
    pub first: Float,
    pub second: Float,
    /// The one that it was made in.
    pub unit: Int,
}

impl Summary {
    /// From an array of them, with its numbers in `unit`.
    pub fn load(summaries: Slice, index: Int, count: Float, unit: Int) -> Self {
        let fields = summaries.load_run(index * FIELDS, FIELDS, FIELDS);
        let own = fields[3].cast(DType::U32).bits();
        let [centre, first, second] =
            [0, 1, 2].map(|at| convert(fields[at].float(count.0.dtype()), own, unit));
        Self { count, centre, first, second: convert(second, own, unit), unit: own }
    }

    pub fn store(&self, summaries: Slice, index: Int) {
        let fields = [self.centre, self.first, self.second, self.unit.to_float(self.centre.0.dtype())];
        summaries.store_run(index * FIELDS, &fields, FIELDS);
    }

    /// The sum, mean, variance, standard deviation or logsumexp of a whole row.
    pub fn result(&self, terms: Terms, divisor: Int, root: Int) -> Float {
        let Self { count, centre, first, second, unit } = *self;
        let (dtype, bias) = (centre.0.dtype(), bias(centre.0.dtype()));
        let unscaled = |value| convert(value, unit, Int::index(bias));
        match terms {
            Terms::Plain => {
                let mean = second / divisor.to_float(dtype);
                // Only the error of a division can take a mean past the largest number.
                let largest = mean.lit(mean.max_finite()).copysign(mean);
                let mean = select(unscaled(mean).is_finite() | !mean.is_finite(), unscaled(mean), largest);
                divisor.eq(1).choose(unscaled(second), mean)
            }
            Terms::Deviations => {
                let variance = (second - first * (first / count)).max(0.0) / divisor.to_float(dtype);
                let value = unscaled(root.eq(1).choose(variance.sqrt(), unscaled(variance)));
                // An infinite element gives NaN, as in NumPy.
                unit.lt(2 * bias + 1).choose(value, value.lit(f64::NAN))
            }
            Terms::Exponentials => select(centre.is_finite(), centre + first.ln_1p(), centre),
        }
    }
}

/// A team's span, of elements or of summaries.
pub(super) struct Span<'a> {
    pub member: &'a Member,
    pub dtype: DType,
    pub parts: Parts<'a>,
}

pub(super) enum Parts<'a> {
    /// What gives so many elements from a position on.
    Elements(&'a dyn Fn(Int, usize) -> Vec<Element>),
    /// Those from `start` on. A row has `length` elements, of which each summary but the last has `each`.
    Summaries { summaries: Slice, start: Int, length: Int, each: Int },
}

impl Span<'_> {
    pub fn summarise(&self, terms: Terms) -> Summary {
        match terms {
            Terms::Plain => self.plain(),
            Terms::Deviations => self.deviations(),
            Terms::Exponentials => self.exponentials(),
        }
    }

    fn is_merging(&self) -> bool {
        matches!(self.parts, Parts::Summaries { .. })
    }

    fn one(&self) -> Int {
        Int::index(bias(self.dtype))
    }

    fn zero(&self) -> Float {
        Recorded::literal(self.dtype, 0.0)
    }

    fn total(&self) -> Accumulator {
        Accumulator::new(Sum::of(self.zero()))
    }

    /// The number of elements behind it.
    fn count(&self) -> Float {
        match self.parts {
            Parts::Elements(_) => self.member.end - self.member.begin,
            Parts::Summaries { length, .. } => length,
        }
        .to_float(self.dtype)
    }

    /// Some parts, with their numbers in `unit`, or else in the unit 1.
    fn read(&self, position: Int, count: usize, unit: Option<Int>) -> Vec<Summary> {
        match self.parts {
            Parts::Summaries { summaries, start, length, each } => {
                let count = (length - position * each).min(each).to_float(self.dtype);
                vec![Summary::load(summaries, start + position, count, unit.unwrap_or(self.one()))]
            }
            Parts::Elements(load) => {
                let alone = |element: Element| {
                    let (x, zero) = (element.float(self.dtype), self.zero());
                    let centre = unit.map_or(x, |unit| convert(x, self.one(), unit));
                    Summary { count: x.lit(1.0), centre, first: zero, second: zero, unit: exponent(x) }
                };
                load(position, count).into_iter().map(alone).collect()
            }
        }
    }

    fn first_centre(&self, unit: Option<Int>) -> Float {
        self.read(self.member.begin, 1, unit)[0].centre
    }

    fn sweep(&self, unit: Option<Int>, visit: impl Fn(Summary)) {
        self.member.sweep(|position, count| self.read(position, count, unit), |_, part| visit(part));
    }

    /// How far a part's elements lie from `centre`, each and together.
    fn gaps(&self, part: Summary, centre: Float) -> [Float; 2] {
        let gap = part.centre - centre;
        [gap, if self.is_merging() { part.count * gap } else { gap }]
    }

    fn plain(&self) -> Summary {
        let (team, sum) = (self.member.team, self.total());
        let add = |part: Summary| {
            if self.is_merging() {
                sum.update(|sum| sum.merged(Sum { high: part.centre, low: part.first }))
            } else {
                sum.add(part.centre)
            }
        };
        self.sweep(None, add);
        let largest = team.reduce(exponent(sum.get().high).max(exponent(sum.get().low)), Int::max);
        let is_narrow = largest.lt(2 * bias(self.dtype) - LANE_ROOM + 1);
        let wide = Int::index(bias(self.dtype) + WIDE_UNIT);
        when(!is_narrow, || {
            sum.set(Sum::of(self.zero()));
            self.sweep(Some(wide), add);
        });
        let (sum, unit) = (team.reduce(sum.get(), Sum::merged), is_narrow.select(self.one(), wide));
        Summary { count: self.count(), centre: sum.high, first: sum.low, second: sum.total(), unit }
    }

    /// The mean is taken about the first element, so that it is the nearest float however large it is beside the spread.
    fn deviations(&self) -> Summary {
        let (team, bias) = (self.member.team, bias(self.dtype));
        let (gaps, largest, origin) =
            (Variable::new(self.zero()), Variable::new(Int::index(0)), self.first_centre(None));
        self.sweep(None, |part| {
            gaps.update(|gaps| gaps + self.gaps(part, origin)[1]);
            largest.update(|largest| largest.max(part.unit));
        });
        let unit = team.reduce(largest.get(), Int::max);
        let origin = self.first_centre(Some(unit));
        gaps.update(|gaps| convert(gaps, self.one(), unit));
        let is_moderate = (unit - (bias - MODERATE)).lt(2 * MODERATE + 1);
        // Zeros and subnormal elements add up exactly.
        when(if self.is_merging() { !is_moderate } else { !is_moderate & !unit.eq(0) }, || {
            gaps.set(self.zero());
            self.sweep(Some(unit), |part| gaps.update(|gaps| gaps + self.gaps(part, origin)[1]));
        });
        let centre = origin + team.reduce(gaps.get(), |a, b| a + b) / self.count();

        let (first, second) = (self.total(), self.total());
        self.sweep(Some(unit), |part| {
            let [gap, gaps] = self.gaps(part, centre);
            if self.is_merging() {
                first.update(|sum| sum.plus(gaps).plus(part.first));
                second.add(part.second + gap * (gaps + part.first + part.first));
            } else {
                first.update(|sum| sum.plus_rounded(gap));
                second.update(|sum| sum.plus_rounded(gap * gap));
            }
        });
        let (first, second) =
            team.reduce((first.get(), second.get()), |a, b| (a.0.merged(b.0), a.1.merged(b.1)));
        Summary { count: self.count(), centre, first: first.total(), second: second.total(), unit }
    }

    fn exponentials(&self) -> Summary {
        let larger = |a: Float, b: Float| select(a.lt(b) | b.is_nan(), b, a);
        let (team, largest, sum) = (self.member.team, Variable::new(self.first_centre(None)), self.total());
        self.sweep(None, |part| largest.update(|largest| larger(largest, part.centre)));
        let centre = team.reduce(largest.get(), larger);
        self.sweep(None, |part| {
            let scale = usual_first(|| (part.centre - centre).exp());
            sum.add(scale);
            if self.is_merging() {
                sum.add(scale * part.first);
            }
        });
        let rest = team.reduce(sum.get(), Sum::merged).plus(centre.lit(-1.0)).total();
        // A centre that is not finite is the result by itself.
        let first = select(centre.is_finite(), rest, 0.0);
        Summary { count: self.count(), centre, first, second: self.zero(), unit: self.one() }
    }
}
