//! Groups of recorded values, which variables hold and units exchange.

use ogive_core::Num;

use super::float::{Float, Origin, Recorded};
use super::int::{Flag, Int};
use super::ir::{Opcode, Value};
use super::memory::Element;
use super::record::emit;

/// Numbers or integers, alone or in a structure.
pub(crate) trait Data: Clone {
    /// Its values, in a fixed order.
    fn values(&self) -> Vec<Value>;
    /// The same structure around the next of these values.
    fn rebuilt(&self, values: &mut dyn Iterator<Item = Value>) -> Self;
}

macro_rules! single {
    ($($type:ty: |$this:ident| $value:expr, $wrap:expr;)*) => {$(
        impl Data for $type {
            fn values(&self) -> Vec<Value> {
                let $this = self;
                vec![$value]
            }

            fn rebuilt(&self, values: &mut dyn Iterator<Item = Value>) -> Self {
                $wrap(values.next().expect("there is a value for each place"))
            }
        }
    )*};
}
single! {
    Flag: |flag| flag.0, Flag;
    Int: |int| int.0, Int;
    Element: |element| element.0, Element;
    Float: |number| number.0.value, |value| Num(Recorded::new(value, Origin::Any));
}

impl<T: Data> Data for Vec<T> {
    fn values(&self) -> Vec<Value> {
        self.iter().flat_map(T::values).collect()
    }

    fn rebuilt(&self, values: &mut dyn Iterator<Item = Value>) -> Self {
        self.iter().map(|item| item.rebuilt(values)).collect()
    }
}

impl<A: Data, B: Data> Data for (A, B) {
    fn values(&self) -> Vec<Value> {
        [self.0.values(), self.1.values()].concat()
    }

    fn rebuilt(&self, values: &mut dyn Iterator<Item = Value>) -> Self {
        (self.0.rebuilt(values), self.1.rebuilt(values))
    }
}

impl Flag {
    /// `then` where this holds, else `otherwise`.
    pub fn choose<T: Data>(self, then: T, otherwise: T) -> T {
        let pairs = then.values().into_iter().zip(otherwise.values());
        then.rebuilt(
            &mut pairs.map(|(a, b)| if a == b { a } else { emit(Opcode::Select, a.dtype, &[self.0, a, b]) }),
        )
    }
}
