"""Each API entry is complete. conftest.py runs its example with empty globals."""

import doctest
import inspect
import re
import subprocess
import sys

import pytest

import bayeslab as bl
from bayeslab.classroom.display import listing
from tools.api import API_PAGE, manual_page, public_names

PUBLIC = public_names()
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}
METHODS = {
    f"{owner}.{name}": method
    for owner, entry in PUBLIC.items()
    if inspect.isclass(entry)
    for name, method in vars(entry).items()
    if inspect.isfunction(method) and not name.startswith("_")
}


@pytest.mark.parametrize("name", FUNCTIONS | METHODS)
def test_an_entry_names_every_argument_and_the_result(name):
    function = (FUNCTIONS | METHODS)[name]
    prose, signature = function.__doc__.split(">>>")[0], inspect.signature(function)
    named = re.findall(r"\w+", " ".join(re.findall(r"`(.+?)`", prose, re.S)))
    assert set(signature.parameters) - {"self", *named} == set()
    if signature.return_annotation is not None:
        assert re.search("return|result", prose, re.I)


@pytest.mark.parametrize("name", PUBLIC)
def test_an_entry_has_an_example_and_a_page(name):
    examples = doctest.DocTestParser().get_examples(PUBLIC[name].__doc__)
    assert any("bayeslab" in example.source for example in examples)
    _, page = manual_page(PUBLIC[name])
    assert API_PAGE.with_stem(page).exists()


@pytest.mark.slow
def test_the_examples_that_doctest_skips_run_in_a_new_interpreter(tmp_path):
    # They show things in Jupyter, and would leave an IPython shell in this process.
    texts = [each.__doc__ for each in PUBLIC.values() if "+SKIP" in each.__doc__]
    scripts = [doctest.script_from_examples(text) for text in texts]
    code = f"for script in {scripts!r}: exec(script, dict())"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


def test_a_listing_keeps_the_prose_and_the_code_but_not_the_examples():
    shown = listing(bl.bayes_update)
    before, prose, after = inspect.getsource(bl.bayes_update).split('"""')
    assert ">>>" in prose and ">>>" not in shown
    assert before in shown and after in shown and prose.split(">>>")[0].strip() in shown
