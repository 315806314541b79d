"""Reference implementations for the bayeslab course in Bayesian inference.

Plotting lives in `bayeslab.plots`, which this module does not import.
"""

from bayeslab.checking import calibration as calibration  # chapter 8 lists from it
from bayeslab.checking.calibration import Calibration, calibrate
from bayeslab.checking.draws import check_agreement, check_mean, check_posterior
from bayeslab.classroom.datasets import load_dataset
from bayeslab.classroom.display import expecting, show
from bayeslab.classroom.reading import read_table
from bayeslab.core.chains import run_chains
from bayeslab.core.warnings import ConvergenceWarning, GridWarning
from bayeslab.exact import (
    bayes_update,
    bernoulli_log_likelihood,
    beta_log_evidence,
    beta_posterior,
    beta_posteriors_after,
    model_probabilities,
)
from bayeslab.gibbs import draw_normal, gibbs_sweep
from bayeslab.grid import GridPosterior, grid_posterior
from bayeslab.intervals import binomial_coverage, credible_interval
from bayeslab.laplace import LaplaceApproximation, laplace_approximation
from bayeslab.normal_inverse_gamma import NormalInverseGamma
from bayeslab.polya_gamma import sample_polya_gamma
from bayeslab.polya_gamma_moments import (
    polya_gamma_laplace_transform,
    polya_gamma_mean,
    polya_gamma_variance,
)
from bayeslab.regression.directions import ConstantTermWarning
from bayeslab.regression.evidence import log_evidence
from bayeslab.regression.fit import (
    fit_logistic,
    fit_negative_binomial,
)
from bayeslab.regression.inspection import design_matrix, fitted_rows, simpler_formulas
from bayeslab.regression.predictions import (
    UnstableMeanWarning,
    predict,
    prediction_table,
    with_log_likelihood,
    with_posterior_predictive,
    with_prior_predictive,
)
from bayeslab.samplers.ascent import variational_logistic
from bayeslab.samplers.gibbs import sample_gibbs
from bayeslab.samplers.gradients import check_gradient
from bayeslab.samplers.groups import (
    sample_grouped_logistic,
    sample_multinomial_logistic,
)
from bayeslab.samplers.hamiltonian import DivergenceWarning, sample_hmc, sample_nuts
from bayeslab.samplers.metropolis import sample_metropolis
from bayeslab.samplers.smc import sample_smc
from bayeslab.samplers.variational import variational_approximation
from bayeslab.transforms import transform
from bayeslab.variational import VariationalApproximation

__all__ = [
    "Calibration",
    "ConstantTermWarning",
    "ConvergenceWarning",
    "DivergenceWarning",
    "GridPosterior",
    "GridWarning",
    "LaplaceApproximation",
    "NormalInverseGamma",
    "UnstableMeanWarning",
    "VariationalApproximation",
    "bayes_update",
    "bernoulli_log_likelihood",
    "beta_log_evidence",
    "beta_posterior",
    "beta_posteriors_after",
    "binomial_coverage",
    "calibrate",
    "check_agreement",
    "check_gradient",
    "check_mean",
    "check_posterior",
    "credible_interval",
    "design_matrix",
    "draw_normal",
    "expecting",
    "fit_logistic",
    "fit_negative_binomial",
    "fitted_rows",
    "gibbs_sweep",
    "grid_posterior",
    "laplace_approximation",
    "load_dataset",
    "log_evidence",
    "model_probabilities",
    "polya_gamma_laplace_transform",
    "polya_gamma_mean",
    "polya_gamma_variance",
    "predict",
    "prediction_table",
    "read_table",
    "run_chains",
    "sample_gibbs",
    "sample_grouped_logistic",
    "sample_hmc",
    "sample_metropolis",
    "sample_multinomial_logistic",
    "sample_nuts",
    "sample_polya_gamma",
    "sample_smc",
    "show",
    "simpler_formulas",
    "transform",
    "variational_approximation",
    "variational_logistic",
    "with_log_likelihood",
    "with_posterior_predictive",
    "with_prior_predictive",
]
