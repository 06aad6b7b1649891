import hashlib
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contam_manifest.data import merkle
from contam_manifest.data.digests import dir_hash
from contam_manifest.errors import InputError
from tests.support.common import ROOT, reference_data


def by_definition(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = max(2**power for power in range(20) if 2**power < len(leaves))
    return hashlib.sha256(b"\1" + by_definition(leaves[:split]) + by_definition(leaves[split:])).digest()


def test_rfc_6962_vectors():
    vectors = json.loads(reference_data("vectors/rfc6962.json").read_bytes())
    leaves = [bytes.fromhex(leaf) for leaf in vectors["leaves_hex"]]
    assert [merkle.root(leaves[:size]).hex() for size in range(9)] == vectors["root_by_size"]


@given(st.lists(st.integers(0, 40), min_size=1, max_size=8).filter(sum))
def test_batches_of_any_size_give_the_root_of_the_definition(sizes):
    tree, leaves = merkle.Tree(), [b"%d" % index for index in range(sum(sizes))]
    for size in sizes:
        tree.extend(leaves[tree.size : tree.size + size])
    assert tree.root() == by_definition(leaves)


def test_an_odd_leaf_is_not_doubled():
    assert merkle.root([b"a", b"b", b"c"]) != merkle.root([b"a", b"b", b"c", b"c"])


@pytest.mark.parametrize("size", [1, 2, 3, 7, 8, 13])
def test_an_audit_path_proves_its_own_leaf_at_its_own_index(size):
    leaves = [b"%d" % index for index in range(size)]
    root = by_definition(leaves)
    for index, path in merkle.audit_paths(leaves, range(size)).items():
        assert [i for i in range(-1, size + 1) if merkle.verify_path(leaves[index], i, size, path, root)] == [
            index
        ]
        assert not merkle.verify_path(b"other", index, size, path, root)
        assert not merkle.verify_path(leaves[index], index, size, [*path, root], root)


def test_the_roots_of_the_spec():
    page = (ROOT / "spec" / "pins.md").read_text(encoding="utf-8")
    leaves, secret = [b'{"q":"a"}', b'{"q":"b"}', b'{"q":"c"}'], bytes(range(32))
    salted = [merkle.salt(secret, index) + leaf for index, leaf in enumerate(leaves)]
    for value in (merkle.root(leaves), merkle.salt(secret, 1), merkle.root(salted)):
        assert value.hex() in page


def test_dir_hash_is_that_of_the_shell_recipe(tmp_path):
    for name in ("b", "a/z", "a.b", "Z", "\xe9", ".hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(name.encode())
    recipe = "find . -type f | cut -c3- | LC_ALL=C sort | xargs -r sha256sum | sha256sum"
    expected = subprocess.run(recipe, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert dir_hash(tmp_path) == expected.stdout[:64]


def test_dir_hash_follows_links_out_only_when_asked(tmp_path):
    for folder in ("linked", "plain"):
        (tmp_path / folder).mkdir()
    (tmp_path / "plain" / "w").write_bytes(b"weights")
    (tmp_path / "linked" / "w").symlink_to(tmp_path / "plain" / "w")
    assert dir_hash(tmp_path / "linked", follow_links=True) == dir_hash(tmp_path / "plain")
    with pytest.raises(InputError, match="leads outside"):
        dir_hash(tmp_path / "linked")
    (tmp_path / "plain" / "loop").symlink_to(tmp_path / "plain")
    with pytest.raises(InputError, match="second link to a folder"):
        dir_hash(tmp_path / "plain")
