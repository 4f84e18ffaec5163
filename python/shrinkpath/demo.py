"""`python -m shrinkpath.demo`: a tour on the diabetes data that comes with scikit-learn."""

import pathlib
from importlib.util import find_spec

import shrinkpath as sp


def _save_plots(result: sp.CVResult, folder: pathlib.Path) -> None:
    from matplotlib.figure import Figure

    for name, plot in (("path.png", result.path.plot), ("cross-validation.png", result.plot)):
        figure = Figure(figsize=(8, 4.8), layout="constrained")
        plot(figure.subplots())
        figure.savefig(folder / name, dpi=120)
        print(f"Wrote {folder / name}")


def main() -> None:
    from sklearn.datasets import load_diabetes

    # A frame gives the tables and plots their names, but pandas is not a dependency.
    X, y = load_diabetes(return_X_y=True, scaled=False, as_frame=bool(find_spec("pandas")))
    print(f"Diabetes progression in {len(y)} patients, from {X.shape[1]} measurements.\n")
    print(sp.fit_path(X, y), end="\n\n")

    result = sp.cross_validate_path(X, y)
    print(result, end="\n\n")
    model = result.select("1se")
    print("The simplest model within one standard error of the best:")
    print(model.coef_table(), end="\n\n")

    folder = pathlib.Path("demo-output")
    folder.mkdir(exist_ok=True)
    file = folder / "model.json"
    model.save(file)
    print(f"Wrote {file}; reloaded, it predicts {sp.load(file).predict(X[:3]).round(1)}")
    if find_spec("matplotlib"):
        _save_plots(result, folder)
    else:
        print("For the plots: pip install 'shrinkpath[plot]'")


if __name__ == "__main__":
    main()
