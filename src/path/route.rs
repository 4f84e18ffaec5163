//! The alphas to solve: those asked for, and any stepping stones between them.

/// A fall to under this share is a jump, which stones cut into falls of about `STRIDE`.
const JUMP: f64 = 0.55;
const STRIDE: f64 = 0.7;
const MOST_STONES: f64 = 20.0;

/// Fills each jump in the decreasing `alphas`. With more terms than rows, a jump turns many signs
/// at once, and Newton steps then mend them one by one.
pub fn with_stepping_stones(alphas: &[f64]) -> Vec<f64> {
    let mut route: Vec<f64> = Vec::new();
    for &alpha in alphas {
        if let Some(&from) = route.last()
            && (f64::MIN_POSITIVE..JUMP).contains(&(alpha / from))
        {
            let fall = (alpha / from).ln();
            let steps = (fall / STRIDE.ln()).round().min(MOST_STONES);
            route.extend((1..steps as u32).map(|k| from * (fall * f64::from(k) / steps).exp()));
        }
        route.push(alpha);
    }
    route
}
