import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "support_desk.py"
STORY = {
    "The handbook": (['document "Handbook > Returns" in "handbook": "Unused', "30 days"], []),
    "A new edition": (["60 days"], ["30 days"]),
    "What Dana said": (['user: "Our ERP is NetSuite."'], ["other user"]),
    "A colleague's news": (["(earlier, since revised)", 'other user "bob" in "acme" (later update)'], []),
    "Another organisation": (["Odoo"], ["SAP", "NetSuite", "sap", "netsuite"]),
    "A visitor logs in": (['user: "My order 4471'], []),
    "A correction": (["4417"], ["4471"]),
    "A pinned note": (["Never phone this customer"], ["cracked"]),
    "Bob asks to be forgotten": (["4 messages", "- We moved our ERP to SAP."], []),
    "Without Bob": (['user: "Our ERP is NetSuite."'], ["SAP", "sap", "revised", "bob"]),
}


def test_the_support_desk_tells_its_story(service):
    run = subprocess.run([sys.executable, EXAMPLE], env=service.env, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    printed = dict(part.split("\n", 1) for part in run.stdout.split("## ")[1:])
    assert list(printed) == list(STORY)
    for title, (present, absent) in STORY.items():
        assert [words for words in (*present, *absent) if words in printed[title]] == present, printed[title]
