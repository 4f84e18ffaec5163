//! Exact products of 8-bit columns with 16-bit vectors.

use super::dispatch::vectorized;
use super::exponential::ROUNDER;

/// Columns in a panel.
pub const WIDTH: usize = 16;
/// Vectors multiplied in one reading of a panel.
pub const LANES: usize = 4;

/// Two consecutive rows of each column of a panel.
pub type CodePairs = [[i8; 2]; WIDTH];
/// The same two rows of each vector.
pub type ValuePairs = [[i16; 2]; LANES];

/// The nearest integer to a small `x`, as a float and as an integer.
#[inline(always)]
pub fn round(x: f64) -> (f64, i32) {
    let shifted = x + ROUNDER;
    (shifted - ROUNDER, shifted.to_bits() as i32)
}

/// Every vector times every column. The caller keeps the sums within 32 bits.
pub fn panel_products(panel: &[CodePairs], vectors: &[ValuePairs]) -> [[i32; WIDTH]; LANES] {
    #[cfg(target_arch = "x86_64")]
    match super::dispatch::arch() {
        pulp::Arch::V3(simd) => return with_avx2(simd, panel, vectors),
        pulp::Arch::V4(simd) => return with_avx512(simd, panel, vectors),
        _ => {}
    }
    portable(panel, vectors)
}

fn portable(panel: &[CodePairs], vectors: &[ValuePairs]) -> [[i32; WIDTH]; LANES] {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = [[0; WIDTH]; LANES];
            for (codes, values) in panel.iter().zip(vectors) {
                for (sums, [upper, lower]) in sums.iter_mut().zip(values) {
                    for (sum, [a, b]) in sums.iter_mut().zip(codes) {
                        *sum +=
                            i32::from(*a) * i32::from(*upper) + i32::from(*b) * i32::from(*lower);
                    }
                }
            }
            sums
        },
    )
}

#[cfg(target_arch = "x86_64")]
fn with_avx2(
    simd: pulp::x86::V3,
    panel: &[CodePairs],
    vectors: &[ValuePairs],
) -> [[i32; WIDTH]; LANES] {
    use bytemuck::cast;
    simd.vectorize(
        #[inline(always)]
        || {
            let mut sums = [[simd.splat_i32x8(0); 2]; LANES];
            for (&codes, values) in panel.iter().zip(vectors) {
                let [left, right]: [pulp::i8x16; 2] = cast(codes);
                let halves =
                    [simd.convert_i8x16_to_i16x16(left), simd.convert_i8x16_to_i16x16(right)];
                for lane in 0..LANES {
                    let pair = cast(simd.splat_i32x8(cast(values[lane])));
                    for half in 0..2 {
                        let products =
                            simd.multiply_wrapping_add_adjacent_i16x16(halves[half], pair);
                        sums[lane][half] = simd.wrapping_add_i32x8(sums[lane][half], products);
                    }
                }
            }
            cast(sums)
        },
    )
}

#[cfg(target_arch = "x86_64")]
fn with_avx512(
    simd: pulp::x86::V4,
    panel: &[CodePairs],
    vectors: &[ValuePairs],
) -> [[i32; WIDTH]; LANES] {
    use crate::memory::prefetch;
    use bytemuck::cast;
    const AHEAD: usize = 128;
    simd.vectorize(
        #[inline(always)]
        || {
            let mut sums = [simd.splat_i32x16(0); LANES];
            for (codes, values) in panel.iter().zip(vectors) {
                prefetch(std::ptr::from_ref(codes).wrapping_add(AHEAD));
                let codes = simd.convert_i8x32_to_i16x32(cast(*codes));
                for lane in 0..LANES {
                    let pair = cast(simd.splat_i32x16(cast(values[lane])));
                    let products = simd.multiply_wrapping_add_adjacent_i16x32(codes, pair);
                    sums[lane] =
                        cast(simd.avx512f._mm512_add_epi32(cast(sums[lane]), cast(products)));
                }
            }
            cast(sums)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::array::from_fn;

    #[test]
    fn products_equal_the_plain_sums() {
        let code = |row: usize, column: usize| ((row * 31 + column * 17) % 255) as i32 - 127;
        let value =
            |row: usize, lane: usize| ((row * 7919 + lane * 104_729) % 65_535) as i32 - 32_767;
        let panel: Vec<CodePairs> =
            (0..9).map(|pair| from_fn(|j| from_fn(|i| code(2 * pair + i, j) as i8))).collect();
        let vectors: Vec<ValuePairs> =
            (0..9).map(|pair| from_fn(|l| from_fn(|i| value(2 * pair + i, l) as i16))).collect();
        let expected: [[i32; WIDTH]; LANES] =
            from_fn(|l| from_fn(|j| (0..18).map(|i| code(i, j) * value(i, l)).sum()));
        assert_eq!(panel_products(&panel, &vectors), expected);
        assert_eq!(portable(&panel, &vectors), expected);
    }
}
