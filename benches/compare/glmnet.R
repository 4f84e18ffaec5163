# Times glmnet, in the way that worker.py describes: Rscript glmnet.R FOLDER SECONDS FAMILY L1_RATIO
suppressPackageStartupMessages(library(glmnet))
# Earlier versions would ignore `control`, and with it the tolerance.
stopifnot(packageVersion("glmnet") >= "5.0")

given <- as.list(setNames(commandArgs(TRUE), c("folder", "seconds", "family", "l1_ratio")))
place <- function(name) file.path(given$folder, name)
read <- function(name) readBin(place(name), "double", file.size(place(name)) / 8)
say <- function(value) {
  cat(format(value, digits = 9), "\n")
  flush(stdout())
}

y <- read("y")
shape <- c(length(y), length(read("scale")))
x <- if (file.exists(place("rows"))) {
  sparseMatrix(read("rows"), p = read("starts"), x = read("x"), dims = shape, index1 = FALSE)
} else {
  t(array(read("x"), rev(shape)))
}
lambda <- read("alphas")
folds <- read("folds") + 1

# y has variance 1, so glmnet's rescaling of it leaves the objective as it is.
solve_with <- function(method, tol, ...) {
  method(x, y, family = given$family, alpha = as.numeric(given$l1_ratio), lambda = lambda,
         control = list(thresh = tol, maxit = 1e8), ...)
}

say(as.character(packageVersion("glmnet")))
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  words <- strsplit(line, " ")[[1]]
  tol <- as.numeric(words[2])
  times <- numeric()
  while (sum(times) < as.numeric(given$seconds)) {
    start <- unclass(Sys.time())
    fit <- if (words[1] == "cv") {
      solve_with(cv.glmnet, tol, foldid = folds)$glmnet.fit
    } else {
      solve_with(glmnet, tol)
    }
    times <- c(times, unclass(Sys.time()) - start)
  }
  table <- mat2triplet(coef(fit))
  writeBin(c(table$j - 1, table$i - 1, table$x), place("solution"))
  say(min(times))
}
