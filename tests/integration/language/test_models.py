import gc
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
import spacy

from producer.contract.errors import InvalidInputError
from resonance_worker.language.concepts import pipeline
from resonance_worker.language.onnx_embedder import locate
from resonance_worker.language.reader import Language
from resonance_worker.rules.parameters import Lexicon

TEXTS = ["My dog barks at night", "The puppy is noisy", "Quarterly tax returns " * 400]


def test_vectors_have_unit_length_and_follow_meaning(language):
    dog, puppy, tax = vectors = language.embed(TEXTS)
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert dog @ puppy > 0.4 > dog @ tax


def test_a_vector_does_not_depend_on_its_batch(language):
    assert np.array_equal(language.embed(TEXTS)[0], language.embed(TEXTS[:1])[0])


def test_a_cached_embedder_needs_no_network(language, monkeypatch):
    language.embed(["fetch"])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_: pytest.fail("asked the hub"))
    assert locate(language.embedder_name).weights.is_file()


@pytest.mark.parametrize("first_token", [False, True])
def test_a_folder_is_an_embedder_with_the_pooling_that_it_asks_for(language, tmp_path, first_token):
    files = locate(language.embedder_name)
    shutil.copy(files.weights, tmp_path / "model.onnx")
    shutil.copy(files.tokenizer, tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(
        f'{{"pooling_mode_cls_token": {str(first_token).lower()}}}'
    )
    vectors = Language(tmp_path, cache_dir=tmp_path).embed(TEXTS[:2])
    assert np.array_equal(vectors, language.embed(TEXTS[:2])) is not first_token


def test_a_saved_pipeline_brings_its_own_entities(language, tmp_path):
    own = spacy.blank("de")
    own.add_pipe("entity_ruler").add_patterns([{"label": "LOC", "pattern": "Bad Homburg"}])
    own.to_disk(tmp_path)
    assert language.concepts("Der Zug nach Bad Homburg", Lexicon(spacy_model=str(tmp_path))) == [
        "zug",
        "bad_homburg",
    ]


def test_a_model_that_cannot_load_is_refused_by_name(language):
    with pytest.raises(InvalidInputError, match="blank:zz"):
        language.concepts("tea", Lexicon(spacy_model="blank:zz"))


def test_threads_share_a_pipeline_that_is_let_go_once_it_has_seen_many_words(language, monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_NEW_STRINGS", 400)
    lexicon = Lexicon(spacy_model="blank:nl")
    first = weakref.ref(language._finder(lexicon).pipeline)
    texts = [[f"woord{text}x{word}" for word in range(20)] for text in range(40)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda words: language.concepts(" ".join(words), lexicon), texts)) == texts
    gc.collect()
    assert first() is None


def test_threads_get_the_answers_that_one_thread_gets(language):
    texts = [
        f"Ana Silva flew LH{number} to the Bank of England for data science" for number in range(100, 124)
    ]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda text: language.concepts(text, Lexicon()), texts))
    assert together == [language.concepts(text, Lexicon()) for text in texts]
