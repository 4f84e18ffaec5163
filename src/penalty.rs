//! The penalty and bounds of each coefficient, in internal units.

use crate::linalg::larger;

/// The penalty `l1 |b| + l2 b^2 / 2` on `lower <= b <= upper`, where `lower <= 0 <= upper`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub l1: f64,
    pub l2: f64,
    pub lower: f64,
    pub upper: f64,
    /// The correlation that equals alpha in standardized units.
    pub unit: f64,
}

impl Term {
    const PINNED: Self = Self { l1: 0.0, l2: 0.0, lower: 0.0, upper: 0.0, unit: 0.0 };

    pub fn is_pinned(&self) -> bool {
        self.lower == self.upper
    }

    pub fn is_unpenalized(&self) -> bool {
        self.l1 == 0.0 && self.l2 == 0.0
    }

    /// This term at strength `alpha`. An infinite penalty pins the coefficient at zero.
    #[inline]
    pub fn at(&self, alpha: f64) -> Self {
        let scaled = |weight: f64| if weight == 0.0 || alpha == 0.0 { 0.0 } else { weight * alpha };
        let (l1, l2) = (scaled(self.l1), scaled(self.l2));
        if l1 + l2 < f64::INFINITY {
            Self { l1, l2, unit: scaled(self.unit), ..*self }
        } else {
            Self::PINNED
        }
    }

    /// This term at `ratio` times its alpha.
    #[inline(always)]
    pub fn times(&self, ratio: f64) -> Self {
        Self { l1: self.l1 * ratio, l2: self.l2 * ratio, unit: self.unit * ratio, ..*self }
    }

    #[inline]
    pub fn value(&self, coef: f64) -> f64 {
        self.l1 * coef.abs() + 0.5 * self.l2 * coef * coef
    }

    /// The derivative away from zero.
    #[inline]
    pub fn slope(&self, coef: f64) -> f64 {
        self.l1.copysign(coef) + self.l2 * coef
    }

    /// Whether the penalty is smooth around `coef`.
    #[inline]
    pub fn is_free(&self, coef: f64) -> bool {
        (coef != 0.0) & (self.lower < coef) & (coef < self.upper)
    }

    /// The interval around a nonzero `coef` on which the penalty stays smooth.
    #[inline]
    pub fn smooth_range(&self, coef: f64) -> (f64, f64) {
        match (self.l1 > 0.0, coef > 0.0) {
            (false, _) => (self.lower, self.upper),
            (true, true) => (0.0, self.upper),
            (true, false) => (self.lower, 0.0),
        }
    }

    /// How far `correlation` lies outside the subdifferential at `coef`: zero at an optimum.
    #[inline]
    pub fn excess(&self, coef: f64, correlation: f64) -> f64 {
        let pull = correlation - self.l2 * coef;
        let upward = pull - if coef < 0.0 { -self.l1 } else { self.l1 };
        let downward = pull + if coef > 0.0 { -self.l1 } else { self.l1 };
        (if upward > 0.0 && coef < self.upper { upward } else { 0.0 })
            + (if downward < 0.0 && coef > self.lower { downward } else { 0.0 })
    }

    /// Minimizes `curvature b^2 / 2 - pull b + penalty(b)` by soft thresholding.
    #[inline]
    pub fn minimizer(&self, pull: f64, curvature: f64) -> f64 {
        let shrunk = pull.abs() - self.l1;
        let divided = (shrunk * (curvature + self.l2).recip()).copysign(pull);
        let free = if shrunk > 0.0 { divided } else { 0.0 };
        -larger(-self.upper, -larger(self.lower, free))
    }
}

/// The penalty on every column, as the caller states it in the units of X.
#[derive(Clone, Copy)]
pub struct Penalty<'a> {
    pub l1_ratio: f64,
    /// The standardization `s` of the objective.
    pub scale: &'a [f64],
    pub strength: &'a [f64],
    pub lower: &'a [f64],
    pub upper: &'a [f64],
    /// What gives each column unit norm, or zero for a column that is left out.
    pub factor: &'a [f64],
    /// What the response was divided by.
    pub response_scale: f64,
}

impl Penalty<'_> {
    pub fn count(&self) -> usize {
        self.factor.len()
    }

    /// A coefficient in the units of X. One at a bound comes back as exactly that bound.
    pub fn original(&self, column: usize, term: &Term, coef: f64) -> f64 {
        match coef {
            _ if coef == term.lower => self.lower[column],
            _ if coef == term.upper => self.upper[column],
            _ => (coef * self.response_scale * self.factor[column])
                .max(self.lower[column])
                .min(self.upper[column]),
        }
    }

    pub fn internal(&self, column: usize, coef: f64) -> f64 {
        coef / self.factor[column] / self.response_scale
    }

    /// The term of one column at alpha 1.
    #[inline]
    pub fn term(&self, column: usize) -> Term {
        let (strength, ratio) = (self.strength[column], self.scale[column] * self.factor[column]);
        if self.factor[column] == 0.0 || strength == f64::INFINITY {
            return Term::PINNED;
        }
        let unit = ratio / self.response_scale;
        Term {
            l1: strength * self.l1_ratio * unit,
            l2: strength * (1.0 - self.l1_ratio) * ratio * ratio,
            lower: self.internal(column, self.lower[column]),
            upper: self.internal(column, self.upper[column]),
            unit,
        }
    }
}
