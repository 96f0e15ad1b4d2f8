"""Lets MkDocs build pages that also read well as plain files, where they link to the rest of the repository."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"\[([^\]]+)\]\((?!http)([^)#]+)\)")


def on_files(files, config):
    changelog = (ROOT / "CHANGELOG.md").read_text().replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changelog))
    return files


def on_page_markdown(markdown, page, config, files):
    """The site has no copy of the examples, so a link to one becomes its text."""
    folder = ROOT / "docs" / Path(page.file.src_uri).parent

    def relink(match):
        target = (folder / match[2]).resolve()
        if target == ROOT / "CHANGELOG.md":
            return f"[{match[1]}]({match[2].replace('../CHANGELOG', 'changelog')})"
        return match[1] if target.exists() and not target.is_relative_to(ROOT / "docs") else match[0]

    return LINK.sub(relink, markdown)
