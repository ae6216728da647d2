"""The exam that Kinemap shows when it has none of the user's."""

from kinemap.imaging.exam import Exam


def demo_exam() -> Exam:
    """The synthetic breast exam of `kinemap --demo`."""
    from kinemap.imaging.phantom.synthetic_exam import make_phantom

    return make_phantom().exam
