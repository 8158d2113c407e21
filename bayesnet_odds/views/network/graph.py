"""A network's drawing, rendered on demand by the Graphviz that pygraphviz bundles."""

import re
import subprocess
import sys
from dataclasses import dataclass

from bayesnet_odds.errors import Error
from bayesnet_odds.views.picture import Picture

# Graphviz gets a process of its own: it is not thread-safe, cannot be interrupted, and its font
# library chatters on standard error.
_RENDER = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
if sys.argv[1] == "png":
    graph.graph_attr.update(dpi="170", size="48,48")
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""
_LIBRARIES = (
    "install the system's glib, X11 and expat libraries and a font (on Debian: apt-get install "
    "libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1 fonts-dejavu-core), or "
)


@dataclass(frozen=True, repr=False)
class Graph(Picture):
    """A drawing of a network. `dot` is its Graphviz source."""

    dot: str

    def render(self, kind: str) -> bytes:
        if kind == "dot":
            return self.dot.encode()
        command = [sys.executable, "-P", "-c", _RENDER, kind]
        done = subprocess.run(command, input=self.dot.encode(), capture_output=True)
        faults = re.findall(r"(?m)^\w*Error: .*", done.stderr.decode(errors="replace"))
        if done.returncode or faults:  # a bad label is drawn blank, with status 0
            cause = faults[0].strip() if faults else f"status {done.returncode}"
            advice = _LIBRARIES if cause.startswith("ImportError") else ""
            raise Error(f"Graphviz failed ({cause}); {advice}write a .dot file instead")
        data = done.stdout
        # In SVG, the generated ids would show as tooltips.
        return re.sub(rb"<title>[^<]*</title>\n", b"", data) if kind == "svg" else data
