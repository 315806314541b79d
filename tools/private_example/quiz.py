"""The checks for quiz.md. Each has the name of the student's function."""

from scipy import stats

from bayeslab.exercises.kinds import returns


@returns([(1, 40, 25, 1, 1), (0, 7, 100, 0.5, 20), (12, 30, 3, 2, 2)])
def all_sound(k: int, n: int, m: int, a: float, b: float) -> float:
    return stats.betabinom(m, a + k, b + n - k).pmf(0)
