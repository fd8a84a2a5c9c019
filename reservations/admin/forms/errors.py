"""Ways to show staff why a service refused: beside a form's fields, or at the top of the next page."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from reservations.core import formats
from reservations.core.errors import Invalid, Problem


def explained(error: Invalid) -> str:
    """Return the error's messages as one text, in the user's language."""
    return " ".join(dict.fromkeys(map(formats.explain, error.problems)))


def show_problems(form: forms.BaseForm, problems: Iterable[Problem]) -> None:
    """Add each problem to the field that it names, or else to the whole form."""
    for problem in problems:
        name = problem.field.rpartition(".")[2]
        form.add_error(name if name in form.fields else None, formats.explain(problem))


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    """Catch Invalid, and show it as a message on the next page."""
    try:
        yield
    except Invalid as error:
        messages.error(request, explained(error))
