"""Small analysed cases that many tests share."""

from functools import cache

from kinemap.imaging.phantom.synthetic_exam import make_phantom, phantom_grid
from kinemap.progress import finish
from kinemap.workflow.analysis import analyse_exam


@cache
def small_phantom():
    return make_phantom(phantom_grid((36, 112, 160)))


@cache
def small_case():
    return finish(analyse_exam(small_phantom().exam))
