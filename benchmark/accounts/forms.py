from django import forms

from benchmark.accounts.models import Team, User
from benchmark.forms import EditForm
from benchmark.validators import plain_text


class NameForm(forms.Form):
    name = forms.CharField(max_length=60, validators=[plain_text])


class AddressForm(EditForm[User]):
    email = forms.EmailField(label="Mail address", max_length=254, help_text="Correct it if it is mistyped.")

    class Meta:
        model = User
        fields = ["email"]

    def clean_email(self) -> str:
        return str(self.cleaned_data["email"]).lower()


class TeamNameForm(EditForm[Team]):
    name = forms.CharField(label="Team name", max_length=60)

    class Meta:
        model = Team
        fields = ["name"]
