"""Shows staff why a service said no: beside a form's fields, or at the top of the next page."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from reservations.core import formats
from reservations.core.errors import Invalid, Problem


def explained(error: Invalid) -> str:
    return " ".join(dict.fromkeys(map(formats.explain, error.problems)))


def show_problems(form: forms.BaseForm, problems: Iterable[Problem]) -> None:
    for problem in problems:
        name = problem.field.rpartition(".")[2]
        form.add_error(name if name in form.fields else None, formats.explain(problem))


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        messages.error(request, explained(error))
