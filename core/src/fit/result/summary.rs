//! A fit as a table.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use super::{Fit, Status};

impl Fit {
    /// The status, its cause and what to do about it, in a line.
    pub fn diagnosis(&self) -> String {
        let cause = match self.status {
            Status::Converged => return format!("converged at step {}", self.iterations),
            Status::Separated => {
                "some outcomes are predicted exactly, so coefficients grow for ever; drop a column or add a ridge penalty".into()
            }
            Status::DispersionAtLimit if self.estimates.iter().any(|estimate| estimate.is_nan()) => {
                format!("weights are frequencies, and their total of {} leaves no degrees of freedom", self.observations)
            }
            Status::DispersionAtLimit => {
                let dispersions = self.estimates.len() - self.description.dispersions..self.estimates.len();
                let ends = dispersions.filter(|&i| self.covariance[i * (self.estimates.len() + 1)].is_nan());
                ends.map(|i| format!("{} is {}", self.names()[i], self.estimates[i])).collect::<Vec<_>>().join(", ")
            }
            Status::AllZero => "every y is 0".into(),
            Status::RankDeficient { column } => format!(
                "in {}, column {column} of x ({}) is constant or a combination of others; drop it",
                self.description.dtype,
                printable(&self.description.columns[column])
            ),
            Status::OutOfSteps => format!("no maximum was reached by step {}", self.iterations),
            Status::InvalidData => "a value is NaN or outside its domain".into(),
        };
        format!("NOT CONVERGED: {}: {cause}", self.status.name())
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let description = &self.description;
        write!(f, "{} in {}: {}", description.op.name(), description.dtype, self.diagnosis())?;
        if self.estimates[0].is_nan() {
            return Ok(());
        }
        let letter = if description.is_least_squares { "t" } else { "z" };
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header([
            "",
            "estimate",
            "std. error",
            letter,
            "p",
            "2.5%",
            "97.5%",
        ]);
        let coefficients = self.estimates.len() - description.dispersions;
        for (index, (name, test)) in self.names().iter().zip(self.parameters()).enumerate() {
            let mut row = vec![printable(name), number(test.value, 6), number(test.standard_error, 4)];
            // A dispersion of 0 is no hypothesis to test.
            if index < coefficients {
                row.extend([test.statistic, test.p_value].map(|x| number(x, 3)));
                row.extend(test.interval(0.95).map(|end| number(end, 4)));
            }
            table.add_row(row);
        }
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        write!(f, "\n{}\n{} observations", table.trim_fmt(), (self.observations * 1e3).round() / 1e3)?;

        let totals =
            [("log-likelihood", self.log_likelihood), ("deviance", self.deviance), ("AIC", self.aic())];
        for (name, total) in totals.into_iter().filter(|(_, total)| !total.is_nan()) {
            write!(f, ", {name} {}", number(total, 8))?;
        }
        if description.ridge > 0.0 {
            write!(f, ", ridge penalty {}", description.ridge)?;
        }
        let options =
            [(description.cox_reid, "Cox-Reid adjustment"), (description.sandwich, "sandwich errors")];
        options.iter().filter(|(is_on, _)| *is_on).try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}

/// A name is the user's text, and must not move a terminal's cursor.
pub(super) fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// With so many significant digits.
fn number(x: f64, digits: i32) -> String {
    match x.abs().log10().floor() {
        _ if x == 0.0 || !x.is_finite() => x.to_string(),
        exponent @ -4.0..8.0 => format!("{x:.*}", (digits - 1 - exponent as i32).max(0) as usize),
        _ => format!("{x:.*e}", digits as usize - 1),
    }
}
