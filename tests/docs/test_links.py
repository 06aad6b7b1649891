import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, blocks, tokens
from tests.support.common import ROOT


def anchors(page):
    """Return a page's headings as GitHub names them."""
    titles = [text.content for tag, text in pairwise(blocks(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    parts = urlsplit(link)
    target = ((ROOT / page).parent / unquote(parts.path)).resolve() if parts.path else ROOT / page
    inside = target.is_relative_to(ROOT) and target.exists()
    return inside and (not parts.fragment or unquote(parts.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    links = [token.attrGet("href") or token.attrGet("src") for token in tokens(page)]
    assert [link for link in links if link and not urlsplit(link).scheme and not resolves(page, link)] == []


def test_a_wrong_file_or_anchor_is_noticed():
    assert resolves("README.md", "docs/reference.md#exit-codes")
    assert not resolves("README.md", "docs/reference.md#exit-code")
    assert not resolves("README.md", "reference.md")
