"""The forms for a phase and for a protocol."""

from typing import Any

from django import forms

from benchmark.forms import EditForm
from benchmark.models import Phase, Protocol
from evaluation.organiser.phases import REVEALED, RULES
from evaluation.organiser.times import Zoned, time_input
from evaluation.truths.choices import metric_titles


class PhaseForm(Zoned):
    field_order = ["title", "slug", "opens_at", "closes_at", "zone"]

    class Meta:
        model = Phase
        fields = ["title", "slug", "opens_at", "closes_at", "daily_limit", "total_limit", "feedback"]
        widgets = {"opens_at": time_input(), "closes_at": time_input()}
        help_texts = {"total_limit": "Both quotas hold on each sealed protocol."}

    def __init__(self, data: Any, *, instance: Phase) -> None:
        super().__init__(data, instance=instance)
        self.is_revealed = bool(instance.revealed_at)
        if self.is_revealed:
            for name in (*RULES, "zone"):
                del self.fields[name]

    def clean(self) -> None:
        """A page from before the reveal still has the rules."""
        if self.is_revealed and self.data.keys() & set(RULES):
            self.add_error(None, REVEALED.format(phase=self.instance))


class ProtocolForm(EditForm[Protocol]):
    class Meta:
        model = Protocol
        fields = ["title", "description", "phase"]

    def __init__(self, data: Any, *, instance: Protocol) -> None:
        super().__init__(data, instance=instance)
        phases = instance.dataset.phases.filter(revealed_at=None)
        if instance.phase.revealed_at or phases.count() == 1:
            del self.fields["phase"]
        else:
            self.fields["phase"] = forms.ModelChoiceField(phases, empty_label=None)


class MetricForm(forms.Form):
    primary = forms.ChoiceField(label="Metric to rank by", help_text="Every submission is ranked anew.")

    def __init__(self, data: Any = None, *, protocol: Protocol) -> None:
        latest = protocol.latest_truth
        super().__init__(data, initial={"primary": latest.primary})
        self.fields["primary"].choices = metric_titles(latest.task, latest.rankable).items()  # type: ignore[attr-defined]
