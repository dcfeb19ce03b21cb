"""Create the conda environment with py-rattler, for machines with no conda tool.

Usage: create_environment.py ENVIRONMENT.yml PREFIX
"""

import asyncio
import sys
from pathlib import Path

import rattler
import yaml


async def create(environment_file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(environment_file.read_text(encoding="utf-8"))
    # The system's certificates, as pip and conda use them behind a company proxy.
    config = rattler.Config.from_toml('tls-root-certs = "system"')
    client = rattler.Client.from_config(config)
    print("Solving the environment", file=sys.stderr)
    records = await rattler.solve(
        environment["channels"],
        environment["dependencies"],
        gateway=rattler.Gateway(client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    print(f"Installing {len(records)} packages", file=sys.stderr)
    await rattler.install(records, prefix, client=client, execute_link_scripts=True)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
