import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.parts import folder as folder_module
from rki_assets.recipes.parts.publishing import Publisher
from rki_assets.recipes.sales import run_sales
from rki_assets.recipes.users import run_users


def test_only_its_own_files_are_replaced_without_a_copy(write, out, tmp_path, contents):
    def publish(text):
        publisher = Publisher(out, "test", tmp_path)
        publisher.replace_files({"a.csv": write("staged", text)})
        return len(publisher.notes)

    write("out/a.csv", "mine")
    assert [publish("first"), publish("second")] == [1, 0]
    write("out/a.csv", "edited")
    assert publish("third") == 1
    assert sorted(contents(out, "a.*").values()) == [b"edited\n", b"mine\n", b"third\n"]


def test_a_failed_write_leaves_every_file_as_it_was(out, contents, monkeypatch):
    def full_disk(db, query, path, *options, **more):
        path.write_text("half")
        if "sales.rejected" in query:
            raise OSError("No space left on device")

    run_sales(SAMPLES / "sales.csv", out)
    before = contents(out, "*.csv")
    monkeypatch.setattr(folder_module, "write_csv", full_disk)
    with pytest.raises(PlainError, match="No space left"):
        run_sales(SAMPLES / "sales.csv", out, max_quantity=1)
    assert contents(out, "*.csv") == before


@pytest.mark.parametrize(
    ("names", "folder", "message"),
    [
        (["absent.csv"], "out", r"absent\.csv does not exist"),
        (["."], "out", "is not a file"),
        ([], "out", "No input"),
        (["rejected.csv"] * 2, "out", "given twice"),
        (["rejected.csv"], ".", "would overwrite an input"),
        (["rejected.csv"], "rejected.csv", "is a file, but"),
    ],
)
def test_unusable_paths_are_named(write, tmp_path, names, folder, message):
    write("rejected.csv", "name,age,email", "A,30,a@x")
    with pytest.raises(PlainError, match=message):
        run_users([tmp_path / name for name in names], tmp_path / folder)
    assert [path.name for path in tmp_path.iterdir()] == ["rejected.csv"]
