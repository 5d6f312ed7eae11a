from django import forms

from benchmark.accounts.models import Team
from benchmark.forms import EditForm
from benchmark.validators import plain_text


class NameForm(forms.Form):
    name = forms.CharField(max_length=60, validators=[plain_text])


class TeamNameForm(EditForm[Team]):
    name = forms.CharField(label="Team name", max_length=60)

    class Meta:
        model = Team
        fields = ["name"]


class RulingForm(forms.Form):
    rulings = forms.IntegerField(required=False, min_value=0, max_value=1 << 30)
