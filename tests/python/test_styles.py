import inspect

import pytest
import styles_of_arrays
import styles_of_control
from compiled import assert_agrees_with_numpy

STYLES = {
    name: function
    for module in (styles_of_control, styles_of_arrays)
    for name, function in vars(module).items()
    if callable(function) and not name.startswith("_") and not inspect.isclass(function)
}


@pytest.mark.parametrize("name", STYLES)
def test_a_style_compiles_to_what_numpy_computes(name):
    assert_agrees_with_numpy(STYLES[name])
