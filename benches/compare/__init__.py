"""The comparison with scikit-learn and R glmnet."""
