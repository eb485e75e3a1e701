"""A stand-in for OpenCV's VideoCapture."""

import time

import numpy as np


def flat(level):
    return np.full((48, 64, 3), level % 256, np.uint8)


class Capture:
    """Gives one flat picture for each of the grey `levels`."""

    def __init__(self, levels):
        self.levels = iter(levels)

    def isOpened(self):
        return True

    def grab(self):
        time.sleep(0.005)
        self.level = next(self.levels, None)
        return self.level is not None

    def retrieve(self):
        return True, flat(self.level)

    def release(self):
        pass
