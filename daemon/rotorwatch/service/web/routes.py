"""The read-only web page. Its links are relative, so it works behind a reverse proxy."""

from htpy import Node, fragment

from rotorwatch.errors import InputError
from rotorwatch.report.document import document, live
from rotorwatch.service.view import View
from rotorwatch.service.web.overview import filter_box, overview
from rotorwatch.service.web.response import Response
from rotorwatch.service.web.sensor import sensor_page
from rotorwatch.service.web.waveforms import waveform_csv


def respond(path: str, query: dict[str, str], view: View) -> Response | None:
    """None if there is no such page. `part=live` asks for only what a page renews."""
    if path == "/":
        return _page("Sensors", overview(view), query, above=filter_box())
    name = query.get("name", "")
    try:
        sensor = view.sensor(name)
    except InputError:
        return None
    if path == "/sensor":
        return _page(name, sensor_page(view, sensor, query.get("channel", "")), query)
    if path == "/waveform.csv":
        return waveform_csv(view, name, query.get("kind", ""))
    return None


def _page(title: str, content: Node, query: dict[str, str], above: Node = None) -> Response:
    if query.get("part") == "live":
        html = str(fragment[content])
    else:
        html = document(title, [above, live(content)], home="./")
    return Response(html.encode(errors="replace"), "text/html; charset=utf-8")
