"""What chapter 22's prose says of its own inputs. This runs after its last cell."""

assert np.allclose(list(limits.values()), [1.2, 0.7, 0.3, -0.356], atol=1e-3)
assert [abs(each.mean() - total) < 2 * each.std() for each in found.values()] == [
    False,
    True,
    False,
    False,
]
misfits = {
    name: np.linalg.lstsq(crowd[["x", *given]], crowd["y"])[1].item()
    for name, given in choices.items()
}
assert min(misfits, key=misfits.get) == "z and c"

assert not az.diagnose(fit, var_names=list(true), show_diagnostics=False)
assert all(abs(fit.posterior[name].mean() - true[name]) < 0.15 for name in true)
assert abs(effect.mean() - total) < 2 * effect.std()
assert abs(refit.posterior["xm"].mean()) < 0.1

means = [estimate.mean() for estimate in estimates.values()]
assert np.allclose(means, [1.794, -8.498, -2.973, 0.699], atol=0.002)
assert not az.diagnose(earnings, var_names=unknowns, show_diagnostics=False)
on_trainees, on_survey = (average_gain.posterior[name] for name in whom)
assert abs(on_trainees.mean() - 0.69) < 0.08  # by least squares in each arm
assert on_trainees.quantile(0.025) < 0
assert on_survey.mean() < -2
assert on_survey.std() > 2 * on_trainees.std()
assert (trainees["re75"] > 10).sum() == 5
assert (survey["re75"] > 10).mean() > 0.5
assert abs(placebo.mean() + 1) < 0.1
assert placebo.ppf(0.975) < 0
