"""The one gate between an exam and any number: no analysis starts while a question is open."""

from kinemap.errors import InputError, Missing
from kinemap.imaging.exam import Exam, Question
from kinemap.imaging.timing.phase_times import Injection


class OpenQuestion(InputError):
    """An exam cannot be analysed until `question` is answered. Its images can be shown."""

    def __init__(self, question: Question, exam: Exam) -> None:
        super().__init__(question.text, missing=question.missing)
        self.question, self.exam = question, exam

    @property
    def option_hint(self) -> str:
        times_s, first = self.exam.times_s, self.exam.timing.baseline_frames
        if self.missing is not Missing.INJECTION or times_s is None:
            return super().option_hint
        clock = f"On the clock of these times, phase {first + 1} is at {times_s[first]:.0f} s."
        return f"{clock} {super().option_hint}"

    def __reduce__(self) -> tuple[object, ...]:
        """The images stay behind when the error crosses to another process."""
        return InputError, (self.message,), {"missing": self.missing}


def open_questions(exam: Exam) -> list[Question]:
    """Those that reading raised and no correction has answered, and the moment of injection."""
    baseline_given = exam.source.corrections.baseline_frames is not None
    found = [q for q in exam.questions if not (q.missing is Missing.BASELINE and baseline_given)]
    if exam.timing.injection is Injection.UNKNOWN:
        found.append(_injection_question(exam))
    return found


def require_answers(exam: Exam) -> None:
    """Raise `OpenQuestion` if any number from this exam could be a wrong one."""
    if questions := open_questions(exam):
        raise OpenQuestion(questions[0], exam)


def _injection_question(exam: Exam) -> Question:
    typed = exam.source.corrections.times_s is not None
    cause = (
        "These times seem to count from the pre-contrast scan and not from the injection"
        if typed
        else "The first post-contrast phase seems to be missing, so the injection cannot be placed"
    )
    if exam.times_s is None:
        return Question(f"{cause}. Kinetic classes need the time of each phase.", Missing.TIMES)
    return Question(f"{cause}. Kinetic classes need its moment.", Missing.INJECTION)
