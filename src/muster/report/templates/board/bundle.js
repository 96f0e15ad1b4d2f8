{% for name in ("scene/basics", "scene/times", "scene/map", "scene/chart", "scene/card", "live/connection", "board/panels", "board/forms", "board/actions", "board/main") %}
{% include name ~ ".js" %}

{% endfor %}
