"""A git repository, and the changes from outside that each client must see at once."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SAGE = os.environ["SAGE"]

PRICE = "pub fn price() -> u8 { 1 }\n"


@dataclass
class Step:
    name: str
    definition: tuple[str, int] | None
    """The file and line of what `price` on line 2 of src/lib.rs means."""
    errors: list[str]
    """The codes of the errors in src/lib.rs."""


def git(root: Path, *arguments: str) -> None:
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True)


def create(root: Path) -> None:
    (root / "src").mkdir(parents=True)
    (root / "Cargo.toml").write_text('[package]\nname = "shop"\nedition = "2021"\n')
    (root / "src/lib.rs").write_text("mod prices;\npub fn total() -> u8 { prices::price() }\n")
    (root / "src/prices.rs").write_text("\n" * 6 + PRICE.replace("u8 { 1 }", "bool { true }"))
    git(root, "init", "--initial-branch=other")
    git(root, "add", ".")
    git(root, "commit", "--message=other")
    git(root, "checkout", "-b", "main")
    (root / "src/prices.rs").write_text(PRICE)
    git(root, "commit", "--all", "--message=main")


def steps(root: Path) -> Iterator[Step]:
    """Each change has just finished when its step is given. None touches src/lib.rs, which an editor holds open."""
    yield Step("the start", ("src/prices.rs", 1), [])
    subprocess.run(f"printf '\\n\\n{PRICE}' > src/prices.rs", shell=True, cwd=root, check=True)
    yield Step("a change from the shell", ("src/prices.rs", 3), [])
    git(root, "checkout", "--force", "other")
    yield Step("a branch switch", ("src/prices.rs", 7), ["E0308"])
    git(root, "checkout", "main")
    yield Step("a switch back", ("src/prices.rs", 1), [])
    (root / "src/prices").mkdir()
    git(root, "mv", "src/prices.rs", "src/prices/mod.rs")
    yield Step("a renamed file", ("src/prices/mod.rs", 1), [])
    (root / "src/prices/mod.rs").unlink()
    yield Step("a deleted file", None, ["E0583"])
    (root / "src/prices.rs").write_text("\n" + PRICE)
    yield Step("a new file", ("src/prices.rs", 2), [])
