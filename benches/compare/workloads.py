"""The problems that are compared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    """`task` is "path" (100 alphas), "cv" (that path in 10 folds) or "fit" (one alpha).

    `eps` is the last alpha over the first; by default 1e-3 if n > p, else 1e-2, and 0.03 for a fit.
    The other fields are the arguments of `make_data`.
    """

    n: int
    p: int
    terms: int = 10
    shared: float = 0.0
    lagged: float = 0.0
    density: float | None = None
    family: str = "gaussian"
    task: str = "path"
    l1_ratio: float = 1.0
    eps: float | None = None

    @property
    def shape(self):
        return f"{self.n:,} x {self.p:,}" + (f", {100 * self.density:g}%" if self.density else "")


HEADLINE = {
    "lasso-small": Workload(300, 30, 10, shared=0.4),
    "lasso-tall": Workload(120_000, 150, 30, lagged=0.7),
    "lasso-square": Workload(2_400, 800, 80, shared=0.4),
    "lasso-wide": Workload(400, 15_000, 25, lagged=0.7),
    "lasso-sparse": Workload(8_000, 20_000, 150, density=0.004, eps=0.05),
    "elastic-net": Workload(600, 8_000, 40, lagged=0.7, l1_ratio=0.3),
    "ridge": Workload(6_000, 400, 400, lagged=0.7, l1_ratio=0.0),
    "single-fit": Workload(700, 25_000, 30, lagged=0.7, task="fit"),
    "cv-tall": Workload(40_000, 120, 30, lagged=0.7, task="cv"),
    "cv-wide": Workload(240, 5_000, 20, lagged=0.7, task="cv"),
    "logistic": Workload(20_000, 150, 30, lagged=0.7, family="binomial"),
    "poisson": Workload(30_000, 60, 15, lagged=0.7, family="poisson"),
}

SWEEP = {
    "n50-p2": Workload(50, 2, 2, shared=0.5),
    "n50-p45": Workload(50, 45, 5, lagged=0.5),
    "n50-p3k": Workload(50, 3_000, 5),
    "n2m-p2": Workload(2_000_000, 2, 2, shared=0.5),
    "n2m-p15": Workload(2_000_000, 15, 8, lagged=0.6),
    "n20k-p60": Workload(20_000, 60, 15),
    "n80-p500k": Workload(80, 500_000, 8),
    "n8k-p2500": Workload(8_000, 2_500, 2_000),
    "near-over": Workload(640, 600, 60, lagged=0.4),
    "near-under": Workload(1_400, 1_500, 150),
    "n2500-p7k": Workload(2_500, 7_000, 700),
    "shared99-tall": Workload(4_000, 120, 20, shared=0.99),
    "lagged99-square": Workload(1_500, 700, 40, lagged=0.99),
    "lagged99-wide": Workload(250, 12_000, 15, lagged=0.99),
    "shared95-wide": Workload(150, 4_000, 15, shared=0.95),
    "mix01-wide": Workload(200, 6_000, 30, lagged=0.6, l1_ratio=0.01),
    "mix01-square": Workload(2_000, 900, 200, lagged=0.6, l1_ratio=0.01),
    "mix10-wide": Workload(450, 18_000, 50, l1_ratio=0.1),
    "mix90-tall": Workload(30_000, 350, 100, shared=0.2, l1_ratio=0.9),
    "ridge-wide": Workload(350, 9_000, 900, lagged=0.6, l1_ratio=0.0),
    "ridge-sparse": Workload(9_000, 6_000, 600, density=0.002, l1_ratio=0.0),
    "sparse-0.01": Workload(60_000, 150_000, 2_000, density=0.0001, eps=0.1),
    "sparse-0.1-tall": Workload(300_000, 3_000, 1_000, density=0.001),
    "sparse-1": Workload(3_500, 9_000, 300, density=0.01),
    "sparse-5-mix": Workload(1_200, 15_000, 60, density=0.05, l1_ratio=0.2),
    "sparse-30": Workload(25_000, 300, 50, density=0.3),
    "fit-small": Workload(120, 12, 4, task="fit"),
    "fit-square": Workload(3_000, 2_600, 400, task="fit"),
    "fit-sparse": Workload(40_000, 40_000, 1_500, density=0.0005, task="fit"),
    "cv-small": Workload(150, 25, 6, lagged=0.5, task="cv"),
    "cv-near": Workload(330, 300, 30, task="cv"),
    "cv-sparse": Workload(2_000, 4_000, 50, density=0.01, task="cv", eps=0.05),
    "logistic-small": Workload(200, 15, 5, family="binomial"),
    "logistic-n400k": Workload(400_000, 8, 5, lagged=0.5, family="binomial"),
    "logistic-square": Workload(2_500, 700, 70, family="binomial"),
    "logistic-mix-wide": Workload(180, 7_000, 12, lagged=0.8, family="binomial", l1_ratio=0.1),
    "logistic-sparse": Workload(12_000, 25_000, 400, density=0.002, family="binomial", eps=0.05),
    "poisson-wide": Workload(350, 5_000, 12, lagged=0.5, family="poisson"),
}
