"""Installs bubblewrap from conda-forge, and the npm packages that are named, into .tools/hosts."""

import asyncio
import os
import subprocess
import sys

import rattler

from hatch_build import node
from tests.hosts.sandbox import BWRAP, TOOLS


async def install_bubblewrap():
    records = await rattler.solve(["conda-forge"], ["bubblewrap"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, BWRAP.parents[1], show_progress=False)


if __name__ == "__main__":
    stamp = TOOLS / "installed"
    installed = set(stamp.read_text().split() if stamp.exists() else ())
    if not BWRAP.exists():
        asyncio.run(install_bubblewrap())
    if missing := sorted(set(sys.argv[1:]) - installed):
        print(f"Installing {', '.join(missing)} into {TOOLS} (once)", file=sys.stderr)
        path = {"PATH": f"{node() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        options = ["--prefix", TOOLS, "--save-exact", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", *options, *missing], env=os.environ | path, check=True)
        stamp.write_text("\n".join(installed.union(missing)))
