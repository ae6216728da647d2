"""The functions of `import kinemap`."""

from kinemap.imaging.exam import Exam


def demo_exam() -> Exam:
    """The synthetic breast exam of `kinemap --demo`."""
    from kinemap.imaging.phantom import make_phantom

    return make_phantom().exam
