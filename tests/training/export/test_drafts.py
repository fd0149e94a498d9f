from training.export.drafts import drafted


def test_a_new_model_replaces_the_old_one_and_keeps_its_modes_and_the_users_files(tmp_path):
    (target := tmp_path / "critic").mkdir()
    for name in ("config.json", "model-00001-of-00002.safetensors", "mine.gguf"):
        (target / name).write_text("old")
    (target / "config.json").chmod(0o640)
    with drafted(target) as draft:
        for name in ("config.json", "model.safetensors"):
            (draft / name).write_text("new")
    assert {each.name: each.read_text() for each in target.iterdir()} == {
        "config.json": "new",
        "model.safetensors": "new",
        "mine.gguf": "old",
    }
    assert (target / "model.safetensors").stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [target]
