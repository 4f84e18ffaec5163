//! `exp` and `ln` without branches or calls, so that loops over them become vector code.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// Adding this rounds to an integer, which is left in the low bits.
pub(super) const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// The polynomial with these coefficients, lowest first, as two interleaved Horner chains.
#[inline(always)]
fn polynomial<const PAIRS: usize>(x: f64, coefficients: [[f64; 2]; PAIRS]) -> f64 {
    let square = x * x;
    let [mut even, mut odd] = coefficients[PAIRS - 1];
    for i in (0..PAIRS - 1).rev() {
        even = even * square + coefficients[i][0];
        odd = odd * square + coefficients[i][1];
    }
    even + x * odd
}

/// e^x, saturating beyond |x| = 700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // ln 2 in two parts, of which the first times a small integer is exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
    const INVERSE_FACTORIALS: [[f64; 2]; 7] = {
        let (mut table, mut i, mut factorial) = ([[1.0; 2]; 7], 1, 1.0);
        while i < 14 {
            factorial *= i as f64;
            table[i / 2][i % 2] = 1.0 / factorial;
            i += 1;
        }
        table
    };
    let x = x.clamp(-700.0, 700.0);
    let shifted = x * LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let remainder = (x - twos * LN_2_HIGH) - twos * LN_2_LOW;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    polynomial(remainder, INVERSE_FACTORIALS) * power_of_two
}

/// ln(1 + x) for x in [0, 1], from ln(u) = 2 atanh((u - 1) / (u + 1)).
#[inline(always)]
pub fn ln_1p_unit(x: f64) -> f64 {
    const INVERSE_ODDS: [[f64; 2]; 5] = [
        [1.0, 1.0 / 3.0],
        [1.0 / 5.0, 1.0 / 7.0],
        [1.0 / 9.0, 1.0 / 11.0],
        [1.0 / 13.0, 1.0 / 15.0],
        [1.0 / 17.0, 1.0 / 19.0],
    ];
    let halved = if x > SQRT_2 - 1.0 { 1.0 } else { 0.0 };
    let z = (x - halved) / (x + 2.0 + halved);
    halved * LN_2 + 2.0 * z * polynomial(z * z, INVERSE_ODDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_match_the_standard_library() {
        for step in -7000..=7000 {
            let x = f64::from(step) * 0.099_99;
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
            let unit = (-x.abs() / 20.0).exp();
            assert!((ln_1p_unit(unit) / unit.ln_1p() - 1.0).abs() < 1e-15, "ln_1p({unit})");
        }
    }
}
