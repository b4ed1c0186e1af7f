"""Published scaling laws."""


def vocabulary_size(model_size: int, width: int) -> int:
    """The best size for a model of so many parameters besides its embeddings, and so wide.

    This is the fit of Tao et al. (2024), which was made on English.
    """
    return round(float(3_145_728 * (model_size / 33e6) ** 0.835397) / width)
