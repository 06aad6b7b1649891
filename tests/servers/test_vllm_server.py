import pytest

from tests.servers import common

pytestmark = pytest.mark.servers


def test_replies_agree_with_transformers(vllm_server, reference, tmp_path):
    with common.served(vllm_server, tmp_path) as ask:
        common.assert_same_texts(ask(common.GENERATIONS), reference)
        common.assert_same_logprobs(ask(common.SCORES), reference)
        assert ask([common.TOO_LONG])[0].status == "too_long"


def test_the_probes_give_the_results_of_transformers(vllm_server, tmp_path):
    common.assert_study_agrees(vllm_server, tmp_path, common.GENERATING | common.SCORING)
