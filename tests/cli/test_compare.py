from fdcore.cli import main
from fdcore.plant import Plant


def test_methods_are_ranked_on_one_split(tmp_path, capsys):
    plant = Plant(tmp_path)
    plant.demo.add()
    options = ["--machine-type", "Fan", "--home", str(tmp_path)]
    assert main(["compare", "fans", "--method", "kself", "--method", "auto", *options]) == 0
    (comparison,) = plant.comparisons.all()
    scores = [model.card.training.score.balanced_accuracy for model in comparison.ranked]
    assert comparison.same_split and len(scores) == 2 and scores[0] >= scores[1] - 1e-3
    assert capsys.readouterr().out.startswith(f"1. {comparison.ranked[0].ref}, trained in")
    assert main(["compare", "fans", "--method", "auto", *options]) == 1
    assert "at least two methods" in capsys.readouterr().err
