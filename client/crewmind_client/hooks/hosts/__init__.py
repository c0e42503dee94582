"""One description of each coding agent, which its hooks, its tools, `connect` and `import` all go by."""

from importlib import import_module

from crewmind_client.hooks.hosts.host import Host


def host_named(name: str) -> Host:
    host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
