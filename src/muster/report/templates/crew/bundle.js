{% for name in ("scene/basics", "scene/times", "live/connection", "crew/main") %}
{% include name ~ ".js" %}

{% endfor %}
