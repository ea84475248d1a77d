"""Follows the links of a node tree through groups, reroutes and muted nodes."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Node:
    """A Blender node, and the group node through which its tree was entered."""

    data: Any
    group: "Node | None" = None

    def has_input(self, identifier: str) -> bool:
        return any(socket.identifier == identifier for socket in self.data.inputs)

    def get_input(self, key: str | int) -> "Socket":
        """`key` is an identifier, which unlike a name is the same in all versions, or an index."""
        inputs = self.data.inputs
        return Socket(inputs[key] if isinstance(key, int) else _find_socket(inputs, key), self)


@dataclass(frozen=True)
class Socket:
    data: Any
    node: Node

    def find_source(self) -> "Socket":
        """Returns the output that feeds this input, or else the unlinked input whose default value applies."""
        link = next((link for link in self.data.links if link.is_valid and not link.is_muted), None)
        if link is None:
            return self
        node = Node(link.from_node, self.node.group)
        identifier = link.from_socket.identifier
        if node.data.mute:
            bypass = next((item for item in node.data.internal_links if item.to_socket == link.from_socket), None)
            source = Socket(bypass.from_socket, node).find_source() if bypass else self
        elif node.data.type == "REROUTE":
            source = node.get_input(0).find_source()
        elif node.data.type == "GROUP_INPUT" and node.group is not None:
            return node.group.get_input(identifier).find_source()
        elif node.data.type == "GROUP":
            nodes = node.data.node_tree.nodes if node.data.node_tree else []
            output = next((item for item in nodes if item.type == "GROUP_OUTPUT" and item.is_active_output), None)
            return Node(output, node).get_input(identifier).find_source() if output else self
        else:
            return Socket(link.from_socket, node)
        return source if source.data.is_output or source.node.group != node.group else self


def _find_socket(sockets: Any, identifier: str) -> Any:
    return next(socket for socket in sockets if socket.identifier == identifier)


def find_output_node(owner: Any) -> Node | None:
    """Returns the output node that Cycles uses for a material, a world or a light."""
    # Since Blender 5, materials and worlds always use their nodes, and the property is deprecated.
    use_nodes = owner.bl_rna.properties.get("use_nodes")
    is_enabled = use_nodes is None or getattr(use_nodes, "is_deprecated", False) or owner.use_nodes
    output = owner.node_tree.get_output_node("CYCLES") if owner.node_tree and is_enabled else None
    return Node(output) if output else None
