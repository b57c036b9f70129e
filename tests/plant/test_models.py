import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fdcore.errors import BadModel, BadSetting, NotFound
from fdcore.plant import Plant


def test_a_name_gets_versions_that_are_never_used_twice(plant, model_bytes):
    name = "../Pumps: <b>"
    assert plant.models.add(model_bytes, name=name).ref == f"{name}@1"
    assert plant.models.add(model_bytes, name=name).version == 1
    plant.models.delete(name)
    plant.bin.empty([plant.bin.all()[0].id])
    assert plant.models.add(model_bytes, name=name) == plant.models.get(name) == plant.models.get(f"{name}@2")
    with pytest.raises(NotFound):
        plant.models.get(f"{name}@1")
    assert plant.models.export(name) == ("___Pumps___b_@2.fdmodel", model_bytes)
    (file,) = (plant.home / "models").iterdir()
    assert "Pumps" not in file.name
    with pytest.raises(BadSetting, match="version"):
        plant.models.add(model_bytes, name="pumps@3")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(share=st.floats(0, 0.99))
def test_a_file_that_is_cut_short_is_refused_and_leaves_nothing(plant, model_bytes, share):
    with pytest.raises(BadModel):
        plant.models.add(model_bytes[: int(share * len(model_bytes))], name="cut")
    assert not plant.models.all() and not list(plant.home.glob("models/*"))


def test_an_active_model_cannot_be_deleted_and_a_roll_back_skips_a_deleted_one(plant, model_bytes):
    for name in "abc":
        plant.activations.activate(plant.models.add(model_bytes, name=name).ref, by="Ana")
    with pytest.raises(BadSetting, match="active for pump"):
        plant.models.delete("c")
    plant.models.delete("b")
    assert plant.activations.roll_back("pump", by="Bo") == "a@1"
    log = [(one.model, one.changed_by) for one in plant.activations.history("pump")]
    assert log == [("a@1", "Bo"), ("c@1", "Ana"), ("b@1", "Ana"), ("a@1", "Ana")]
    with pytest.raises(NotFound, match="Choose from: pump"):
        plant.activations.activate("a", ["pmup"])


@settings(max_examples=6)
@given(steps=st.lists(st.sampled_from(["a@1", "b@1", None, "undo"]), min_size=3, max_size=8))
def test_rolling_back_undoes_changes_like_a_stack(tmp_path_factory, model_bytes, steps):
    plant, stack = Plant(tmp_path_factory.mktemp("home")), [None]
    for name in "ab":
        plant.models.add(model_bytes, name=name)
    for step in steps:
        if step == "undo" and len(stack) == 1:
            with pytest.raises(BadSetting):
                plant.activations.roll_back("pump")
        elif step == "undo":
            stack.pop()
            plant.activations.roll_back("pump")
        else:
            stack += [step] * (step != stack[-1])
            plant.activations.activate(step) if step else plant.activations.deactivate("pump")
        assert plant.activations.active().get("pump") == stack[-1]


def test_listing_and_using_the_default_model_load_no_training_library(plant, model_bytes):
    plant.models.add(model_bytes, name="a")
    code = (
        "import sys; from fdcore.plant import Plant; models = Plant(sys.argv[1]).models; models.all(); models.load('a')"
        "; assert not {'torch', 'sklearn', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, plant.home], check=True)
