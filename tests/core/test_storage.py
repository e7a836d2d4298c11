import errno
import json
import os
import re
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import onnx
import pytest

import deixis
from deixis.core.errors import BundleError
from deixis.core.storage import (
    FORMAT_VERSION,
    move_artifact,
    read_artifact,
    read_artifact_kind,
    write_artifact,
    write_file_atomically,
)
from deixis_models.checkpoint import Checkpoint
from tests.support.paths import STORED


@pytest.fixture
def bundle_copy(tmp_path):
    return shutil.copytree(STORED / f"bundle-{FORMAT_VERSION}", tmp_path / "bundle")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_artifacts_of_every_format_open(version):
    parse = deixis.load(STORED / f"bundle-{version}").parse("call ana")
    assert (parse.intent, [(slot.name, slot.value) for slot in parse.slots]) == ("call", [("contact", "Ana")])
    checkpoint = Checkpoint.load(STORED / f"checkpoint-{version}")
    assert checkpoint.build_network().counts.intent_count == len(checkpoint.schema.vocabulary.intents)


def flip_bit(content, index):
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


def test_load_error_names_the_corrupted_file(bundle_copy):
    for file in sorted(bundle_copy.iterdir()):
        original = file.read_bytes()
        flips = [flip_bit(original, index) for index in range(0, len(original), len(original) // 100 + 1)]
        for corrupted in [b"", original[:-1], original[: len(original) // 2], *flips, None]:
            file.unlink()
            if corrupted is not None:
                file.write_bytes(corrupted)
            with pytest.raises(BundleError, match=re.escape(file.name)):
                deixis.load(bundle_copy)
        file.write_bytes(original)


def test_load_rejects_a_newer_format(bundle_copy):
    manifest = json.loads((bundle_copy / "manifest.json").read_bytes())
    (bundle_copy / "manifest.json").write_text(json.dumps(manifest | {"format": FORMAT_VERSION + 1}))
    with pytest.raises(BundleError, match="upgrade Deixis"):
        deixis.load(bundle_copy)


def test_load_rejects_a_symlink_out_of_the_bundle(bundle_copy, tmp_path):
    (bundle_copy / "weights.bin").rename(tmp_path / "weights.bin")
    (bundle_copy / "weights.bin").symlink_to(tmp_path / "weights.bin")
    with pytest.raises(BundleError, match="outside the bundle"):
        deixis.load(bundle_copy)


def test_parser_rejects_external_data_outside_the_bundle(home_parser, tmp_path, monkeypatch):
    bundle = home_parser.bundle
    graph = onnx.load_from_string(bundle.files["step.onnx"])
    for entry in (entry for tensor in graph.graph.initializer for entry in tensor.external_data):
        entry.value = "outside.bin" if entry.key == "location" else entry.value
    (tmp_path / "outside.bin").write_bytes(bundle.files["weights.bin"])
    monkeypatch.chdir(tmp_path)
    replace(bundle, files=bundle.files | {"step.onnx": graph.SerializeToString()}).save(tmp_path / "bundle")
    with pytest.raises(BundleError, match=r"step\.onnx"):
        deixis.load(tmp_path / "bundle").parse("turn on the kitchen lights", n_best=2)  # the decoder loads on first use


@pytest.mark.parametrize("completed_rename_count", [0, 1])
def test_interrupted_write_artifact_keeps_the_previous_artifact(tmp_path, monkeypatch, completed_rename_count):
    path, rename, renames = tmp_path / "artifact", Path.rename, []
    write_artifact(path, "bundle", {}, {"a": b"earlier"})

    def interrupt_rename(source, target):
        if len(renames) == completed_rename_count:
            raise KeyboardInterrupt
        renames.append(rename(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", interrupt_rename)
        with pytest.raises(KeyboardInterrupt):
            write_artifact(path, "bundle", {}, {"a": b"later"})
    assert read_artifact(path, "bundle").files == {"a": b"earlier"}
    assert read_artifact_kind(path) == "bundle"
    write_artifact(path, "bundle", {}, {"a": b"later"})
    assert [entry.name for entry in tmp_path.iterdir()] == ["artifact"]


def test_save_does_not_delete_an_unlisted_file(bundle_copy):
    bundle = deixis.load(bundle_copy).bundle
    (bundle_copy / "notes.txt").write_text("mine")
    with pytest.raises(BundleError, match=r"notes\.txt is not part of the bundle"):
        bundle.save(bundle_copy)


def test_failed_write_file_atomically_keeps_the_previous_file(tmp_path, monkeypatch):
    path = tmp_path / "new-directory" / "file"
    write_file_atomically(path, b"earlier")

    def fail_fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_fsync)
    with pytest.raises(OSError, match="No space"):
        write_file_atomically(path, b"later")
    assert {entry.name: entry.read_bytes() for entry in path.parent.iterdir()} == {"file": b"earlier"}


def test_concurrent_write_artifact_calls_never_mix_files(tmp_path):
    def write_version(version):
        with suppress(OSError, BundleError):  # a writer may lose the race for the rename
            write_artifact(tmp_path / "artifact", "bundle", {}, dict.fromkeys("abcd", bytes([version])))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(write_version, range(20)))
    assert len(set(read_artifact(tmp_path / "artifact", "bundle").files.values())) == 1


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_write_file_atomically_keeps_mode_and_symlink(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_file_atomically(link, b"later")
    assert (link.is_symlink(), target.read_bytes(), get_mode(target)) == (True, b"later", 0o600)


def test_write_artifact_and_move_artifact_keep_modes(tmp_path):
    path, source = tmp_path / "artifact", tmp_path / "source"
    write_artifact(path, "bundle", {}, {"a": b"first"})
    path.chmod(0o700)
    (path / "a").chmod(0o600)
    write_artifact(path, "bundle", {}, {"a": b"second"})
    write_artifact(source, "bundle", {}, {"a": b"third"})
    move_artifact(source, path, "bundle")
    assert (get_mode(path), get_mode(path / "a"), (path / "a").read_bytes()) == (0o700, 0o600, b"third")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="requires /dev/fd")
def test_write_file_atomically_appends_to_descriptor_of_redirected_stream(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as stream:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{stream.fileno()}")
        stream.write(b"1")
        write_file_atomically(tmp_path / "stdout", b"2")
        stream.write(b"3")
    assert (tmp_path / "log").read_bytes() == b"123"


def test_save_reproduces_a_stored_manifest(tmp_path):
    stored = STORED / f"bundle-{FORMAT_VERSION}"
    deixis.load(stored).bundle.save(tmp_path / "bundle")
    assert (tmp_path / "bundle" / "manifest.json").read_bytes() == (stored / "manifest.json").read_bytes()
