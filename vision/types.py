"""Array aliases. Pictures are BGR, (row, column); points are (x, y) with pixel centres on whole numbers."""

from typing import Any

from numpy.typing import NDArray

Image = NDArray[Any]
Array = NDArray[Any]
