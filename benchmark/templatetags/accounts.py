from urllib.parse import urlencode

from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def come_back(context: template.Context) -> str:
    """The query with which signing in or up ends on this page, or where this page itself would lead."""
    request = context.get("request")
    if not request:
        return ""
    is_account_page = (getattr(request.resolver_match, "url_name", "") or "").startswith("account_")
    goal = request.GET.get("next", context.get("redirect_field_value")) if is_account_page else request.path
    return f"?{urlencode({'next': goal}, safe='/')}" if goal else ""
