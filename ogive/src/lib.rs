//! Statistics for Burn: special functions, log densities, GLMs, sorting and quantiles.
