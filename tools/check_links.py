"""Fail if a page of the built site refers to a file or an anchor that is not there."""

import sys
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

SITE = Path(__file__).resolve().parents[1] / "_docs"


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.anchors = {""}
        self.links: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name == "id":
                self.anchors.add(value)
            elif value and name in ("href", "src"):
                self.links.add(value)


@cache
def parse(path: Path) -> Page:
    page = Page()
    page.feed(path.read_text(encoding="utf-8"))
    return page


def is_broken(link: str, source: Path) -> bool:
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return False
    folder = SITE if url.path.startswith("/") else source.parent
    target = (folder / unquote(url.path).lstrip("/")).resolve() if url.path else source
    if not target.exists() or target.suffix == ".ipynb":
        return True
    return target.suffix == ".html" and unquote(url.fragment) not in parse(target).anchors


def main() -> None:
    pages = sorted(SITE.rglob("*.html"))
    broken = [(page, link) for page in pages for link in sorted(parse(page).links) if is_broken(link, page)]
    for page, link in broken:
        print(f"{page.relative_to(SITE)}: {link}")
    print(f"{len(pages)} pages, {len(broken)} broken links")
    sys.exit(bool(broken) or not pages)


if __name__ == "__main__":
    main()
