"""What chapter 18's prose says of its own inputs. This runs after its last cell."""

assert (len(birds), len(penguins)) == (342, 344)
assert 0 < (invented < 0).mean() < 0.03
assert not trouble
assert not az.diagnose(careless, show_diagnostics=False)
assert not az.diagnose(by_species, var_names=unknowns, show_diagnostics=False)

assert np.allclose([m.mean() for m in curves], [4.1562, 0.4961, 0.1573], atol=1e-4)
assert np.allclose(
    [draws[name].mean() for name in unknowns], [4.16, 0.5, 0.4], atol=0.01
)
assert np.allclose(draws["b"].quantile([0.025, 0.975]), [0.47, 0.53], atol=0.01)
assert 170 < careless.posterior["a"].mean() < 210

assert abs(ahead["mu"].sel(bird=1).mean() - 4.65) < 0.01
assert np.allclose(
    ahead["mass"].sel(bird=1).quantile([0.025, 0.975]), [3.9, 5.4], atol=0.12
)
assert predict(deaf_model, result, flipper=tiny)["mu"].mean() > 4

slopes = by_species.posterior["b"].mean(["chain", "draw"])
assert np.allclose(slopes.sel(species=["Adelie", "Chinstrap"]), 1 / 3, atol=0.03)
assert np.allclose(gap["mu"].quantile([0.025, 0.5, 0.975]), [0.1, 0.3, 0.5], atol=0.08)
assert 0.22 < (gap["mass"] < 0).mean() < 0.3
assert length[birds["species"] == "Adelie"].max() == 210
