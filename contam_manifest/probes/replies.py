"""What every parser does first with a reply's text."""

from contam_manifest.exchange import Reply
from contam_manifest.probes.fields import SPACE


def visible_text(reply: Reply) -> str | None:
    """Return the text after any thinking, trimmed, or None if the reply has none to parse.

    A reply that was cut off is returned too: its parser decides whether the answer was complete.
    """
    if reply.status not in ("ok", "cut_off"):
        return None
    # Some chat formats put the opening tag in the prompt, so the closing tag alone ends the thinking.
    text = reply.text.rpartition("</think>")[2]
    return None if "<think>" in text else text.strip(SPACE)
