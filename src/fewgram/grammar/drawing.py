"""Trees as pictures, for a terminal or as SVG."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree import ElementTree

from rich.cells import cell_len

from fewgram.grammar.trees import Node, Tree

_GAP = 2
_COLUMN_PIXELS, _ROW_PIXELS, _FONT_PIXELS = 8.5, 40, 14


@dataclass
class _Box:
    """The columns that a node and all below it take."""

    node: Node
    children: list["_Box"] = field(default_factory=list)
    width: int = 0
    left: int = 0

    @property
    def middle(self) -> int:
        return self.left + self.width // 2

    @property
    def label(self) -> str:
        return "".join(letter for letter in self.node.label if letter.isprintable())


def _lay_out(tree: Tree) -> list[_Box]:
    boxes = [_Box(node) for node in tree.nodes]
    path: list[_Box] = []
    for box in boxes:
        del path[box.node.depth :]
        if path:
            path[-1].children.append(box)
        path.append(box)
    for box in reversed(boxes):
        box.width = max(cell_len(box.label) + _GAP, sum(child.width for child in box.children))
    for box in boxes:
        left = box.middle - sum(child.width for child in box.children) // 2
        for child in box.children:
            child.left, left = left, left + child.width
    return boxes


def draw_text(tree: Tree) -> str:
    rows = [""] * (2 * max(node.depth for node in tree.nodes) + 1)

    def put(row: int, column: int, text: str) -> None:
        rows[row] += " " * (column - cell_len(rows[row])) + text

    for box in _lay_out(tree):
        put(2 * box.node.depth, box.middle - cell_len(box.label) // 2, box.label)
        if box.children:
            below = {child.middle for child in box.children}
            low, high = min(*below, box.middle), max(*below, box.middle)
            joints = (
                _joint(at == box.middle, at in below, at > low, at < high) for at in range(low, high + 1)
            )
            put(2 * box.node.depth + 1, low, "".join(joints))
    return "\n".join(rows)


def _joint(up: bool, down: bool, left: bool, right: bool) -> str:
    return " ───╷┌┐┬╵└┘┴│├┤┼"[8 * up + 4 * down + 2 * left + right]


def draw_svg(trees: Iterable[Tree]) -> str:
    """One picture, with the trees under one another."""
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
    svg.attrib |= {"font-family": "monospace", "font-size": str(_FONT_PIXELS), "text-anchor": "middle"}
    ElementTree.SubElement(svg, "rect", width="100%", height="100%", fill="white")
    columns = rows = 0
    for tree in trees:
        boxes = _lay_out(tree)
        for box in boxes:
            x, y = box.middle * _COLUMN_PIXELS, (rows + box.node.depth + 0.5) * _ROW_PIXELS
            colour = "black" if box.node.is_word else "#1a56a0"
            ElementTree.SubElement(svg, "text", x=f"{x:g}", y=f"{y:g}", fill=colour).text = box.label
            for child in box.children:
                end = f"{child.middle * _COLUMN_PIXELS:g} {y + _ROW_PIXELS - _FONT_PIXELS:g}"
                ElementTree.SubElement(svg, "path", d=f"M{x:g} {y + _FONT_PIXELS / 2:g}L{end}", stroke="gray")
        columns, rows = max(columns, boxes[0].width), rows + max(node.depth for node in tree.nodes) + 1
    svg.attrib |= {"width": f"{columns * _COLUMN_PIXELS:g}", "height": str(rows * _ROW_PIXELS)}
    return ElementTree.tostring(svg, "unicode") + "\n"
