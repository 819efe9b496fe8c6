"""Fitted files hold the columns that scikit-learn gave to n-grams, so it is the oracle."""

from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer

from calibrate.judges.learning.hashing import count_runs, count_words_and_pairs

WIDTH = 1 << 20
TEXTS = st.lists(st.text("ab é語🙂\0", max_size=30), min_size=1, max_size=4)


def agrees(counts, texts, **options):
    expected = HashingVectorizer(n_features=WIDTH, alternate_sign=False, norm=None, **options).transform(texts)
    return all(
        getattr(counts, part).tolist() == getattr(expected, part).tolist() for part in ("indptr", "indices", "data")
    )


@given(TEXTS)
@example([" ".join("x" * size for size in range(1, 80)), "", "y" * 10_000])
def test_words_and_pairs_get_the_columns_of_scikit_learn(texts):
    counts = count_words_and_pairs([text.split() for text in texts], WIDTH)
    assert agrees(counts, texts, token_pattern=r"\S+", ngram_range=(1, 2))


@given(TEXTS)
def test_runs_of_characters_get_the_columns_of_scikit_learn(texts):
    counts = count_runs([[f" {word} " for word in text.split()] for text in texts], 4, WIDTH)
    assert agrees(counts, texts, analyzer="char_wb", ngram_range=(4, 4))
