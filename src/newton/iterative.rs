//! An approximate Newton step that needs no matrix, for supports too large to factor.

use super::conjugate::conjugate_gradients;
use super::line::take_step;
use crate::descent::Iterate;
use crate::error::Result;
use crate::linalg::{each, max_abs, vectorized};
use crate::memory::Aligned;
use crate::parallel::Workers;
use crate::quadratic::Quadratic;

/// Moves the support toward violations of `goal`, and returns the passes over it that this took.
/// The lanes are solved as one block-diagonal system.
pub fn iterative_step<const N: usize>(
    quadratic: &impl Quadratic<N>,
    at: &mut Iterate<N>,
    candidates: &[usize],
    goal: f64,
    most_passes: usize,
    workers: &Workers,
) -> Result<usize> {
    let (mut support, mut rhs, mut inverse_diagonal) = (Vec::new(), Vec::new(), Vec::new());
    vectorized(
        #[inline(always)]
        || {
            for &j in candidates {
                // An inverse diagonal of zero holds a coefficient still.
                let (coefs, curvature) = (at.coefs(j), quadratic.curvature(j));
                let inverses: [f64; N] = each(|lane| {
                    f64::from(at.terms[j].is_free(coefs[lane])) / (curvature + at.term(j, lane).l2)
                });
                if inverses != [0.0; N] {
                    support.push(j);
                    rhs.push(where_positive(inverses, at.descents(quadratic, j)));
                    inverse_diagonal.push(inverses);
                }
            }
        },
    );
    let (rhs, mut scratch) = (rhs.as_flattened(), Aligned::zeros(at.state.len())?);
    // Signs may still be wrong, so a step asks for a few digits only.
    let (direction, passes) = conjugate_gradients(
        rhs,
        goal.max(1e-3 * max_abs(rhs)),
        most_passes,
        |vector| {
            vector
                .iter_mut()
                .zip(inverse_diagonal.as_flattened())
                .for_each(|(value, scale)| *value *= scale)
        },
        |vector, _, product| {
            let (vector, product) = (vector.as_chunks::<N>().0, product.as_chunks_mut::<N>().0);
            let scratch = &mut scratch[..];
            scratch.fill(0.0);
            vectorized(
                #[inline(always)]
                || {
                    for (&j, values) in support.iter().zip(vector) {
                        quadratic.shift(scratch, j, each(|lane| -values[lane]));
                    }
                    for (k, &j) in support.iter().enumerate() {
                        let smooth = quadratic.correlations(scratch, j);
                        let whole =
                            each(|lane| smooth[lane] + at.term(j, lane).l2 * vector[k][lane]);
                        product[k] = where_positive(inverse_diagonal[k], whole);
                    }
                },
            );
            workers.check()
        },
    )?;

    Ok(passes + take_step(quadratic, at, &support, rhs, &direction)?)
}

#[inline(always)]
fn where_positive<const N: usize>(mask: [f64; N], values: [f64; N]) -> [f64; N] {
    each(|lane| if mask[lane] > 0.0 { values[lane] } else { 0.0 })
}
