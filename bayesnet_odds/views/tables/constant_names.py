"""What a reader is to call each constant."""

from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.origins import template_nodes


class ConstantNames:
    """Words for constants. One that only holds a number written in a template has none."""

    def __init__(self, network: Network) -> None:
        self.definitions = network.constants.definitions
        self.in_templates = {".".join(origin) for origin in template_nodes(network)}

    def __call__(self, name: str) -> str | None:
        if (constant := self.definitions.get(name)) is None:
            return None
        if constant.label:
            return constant.label
        if name.partition("[")[0] in self.in_templates and not constant.parameters:
            return None
        place, _, key = name.rpartition(".")
        if not place:
            return name
        label = self.definitions[key].label if key in self.definitions else None
        return f"{label or key} ({place.replace('.', ', ')})"
