from benchmarks.http_load import load


def test_32_clients_lose_nothing_and_no_request_fails(home):
    run = load(home, clients=32, turns=10, most_seconds=600, embedder="none")
    assert run.faults == []
    assert [len(client.acknowledged) for client in run.clients] == [10] * 32
