"""One module for each generated file of coefficients."""
