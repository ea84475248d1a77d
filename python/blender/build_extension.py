"""Packs the add-on and one wheel for each platform into a Blender extension."""

import argparse
import json
import re
import zipfile
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).parent / "tidelight_blender"
MANIFEST_NAME = "blender_manifest.toml"
PLATFORM_PATTERNS = {
    "linux-x64": r"linux.*x86_64",
    "linux-arm64": r"linux.*aarch64",
    "macos-x64": r"macosx.*(x86_64|universal2)",
    "macos-arm64": r"macosx.*(arm64|universal2)",
    "windows-x64": r"win_amd64",
    "windows-arm64": r"win_arm64",
}


def list_platforms(wheel: Path) -> list[str]:
    """Returns Blender's names of the platforms on which `wheel` runs."""
    match = re.fullmatch(r"tidelight-[^-]+-cp\d+-abi3-(.+)\.whl", wheel.name)
    platforms = [name for name, pattern in PLATFORM_PATTERNS.items() if match and re.search(pattern, match[1])]
    if not platforms or not zipfile.is_zipfile(wheel):
        raise ValueError(f"{wheel} is not a wheel of tidelight for a platform that Blender supports")
    return platforms


def build_extension(wheels: list[Path], output: Path) -> None:
    generated_fields = {
        "platforms": sorted({platform for wheel in wheels for platform in list_platforms(wheel)}),
        "version": wheels[0].name.split("-")[1],
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
    }
    manifest = (SOURCE_DIRECTORY / MANIFEST_NAME).read_text(encoding="utf-8")
    manifest += "".join(f"{name} = {json.dumps(value)}\n" for name, value in generated_fields.items())
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST_NAME, manifest)
        for path in sorted(SOURCE_DIRECTORY.rglob("*.py")):
            archive.write(path, path.relative_to(SOURCE_DIRECTORY))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("-o", "--output", type=Path, default=Path("tidelight-blender.zip"))
    arguments = parser.parse_args()
    try:
        build_extension(arguments.wheels, arguments.output)
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
