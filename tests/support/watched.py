"""A watched repository, whose one app needs a label that one node has."""

import yaml

from demo.incident import inventory


def app(name, selector):
    pod = {"nodeSelector": selector, "containers": [{"name": name, "image": name}]}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return yaml.safe_dump({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})


CONFIG = "clusters:\n  home: {nodes: nodes.yaml}\n"
HEALTHY = {"nodes.yaml": inventory({"nuc-1": {"usb": "zigbee"}, "nuc-2": {}})}
LOST = {"nodes.yaml": inventory({"nuc-1": {}, "nuc-2": {}})}
WATCHED = HEALTHY | {".placement.yaml": f"watch: true\n{CONFIG}", "apps/zigbee.yaml": app("zigbee", {"usb": "zigbee"})}
