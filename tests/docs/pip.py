"""What `pip install FOLDER` leaves behind, put into the folder that `$SITE` names."""

import os
import shutil
import sys
import tomllib
from pathlib import Path


def install(site, name, entry_points):
    info = site / f"{name.replace('-', '_')}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    lines = []
    for group, entries in entry_points.items():
        lines += [f"[{group}]", *(f"{key} = {target}" for key, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


if __name__ == "__main__":
    source, site = Path(sys.argv[1]), Path(os.environ["SITE"])
    project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
    package = project["name"].replace("-", "_")
    shutil.copytree(source / package, site / package)
    install(site, project["name"], project["entry-points"])
