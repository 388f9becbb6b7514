"""What a reader sees in a folder's report."""

import base64
import html
import re
from xml.etree import ElementTree


def source(folder):
    return (folder / "report.html").read_text("utf-8")


def pictures(folder):
    """The text in each of the report's figures."""
    sources = re.findall(r'src="(.*?)"', source(folder))
    drawings = (base64.b64decode(s.removeprefix("data:image/svg+xml;base64,")) for s in sources)
    return [" ".join(ElementTree.fromstring(drawing).itertext()) for drawing in drawings]


def words(folder):
    body = source(folder).partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<.*?>", " ", body)).split())


def table(folder, title):
    """A dict for each row of the table under this title."""
    part = source(folder).partition(f"<h3>{title}</h3>")[2].partition("</table>")[0]
    header, *rows = (
        list(map(html.unescape, re.findall("<t[dh]>(.*?)</t[dh]>", row, re.DOTALL)))
        for row in part.split("<tr>")[1:]
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def variables(folder):
    """The names under the slice plots."""
    return list(map(html.unescape, re.findall("<h4>(.*?)</h4>", source(folder))))
