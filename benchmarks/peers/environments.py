"""Each peer gets a Python environment of its own, since their pins conflict."""

import subprocess
import sys
from pathlib import Path


def environment(folder: Path, *requirements: str) -> Path:
    """Returns its Python."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *requirements], check=True)
    return python
