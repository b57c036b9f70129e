from fdcore.plant import Plant
from tests.api.client import Client, wav
from tests.plant.factories import samples


def test_the_dashboards_server_answers_the_api_to_a_token_alone(bare_port, tmp_path):
    api = Client(bare_port, Plant(tmp_path).tokens.add("gateway", can_write=True))
    assert api.post(wav(samples()))[0] == 201
    assert [row["machine"] for row in api.get("machines")[1]["machines"]] == ["pump"]
    assert Client(bare_port, None).get("machines")[0] == 401
