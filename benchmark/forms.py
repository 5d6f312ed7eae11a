"""How forms are drawn, and read where there is no form to show again."""

from http import HTTPStatus
from typing import Any

from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting

from benchmark.errors.refusals import Refused


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"


def cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        causes = " ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items())
        raise Refused(causes, status=HTTPStatus.BAD_REQUEST)
    return form.cleaned_data
