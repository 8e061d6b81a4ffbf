from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]

#: Whatever a user passes, which is checked where it is read.
Given: TypeAlias = Any
Function: TypeAlias = Callable[..., Any]
