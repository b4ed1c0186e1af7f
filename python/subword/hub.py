"""Fetching a tokenizer's files, and nothing else, from the Hugging Face Hub."""

import warnings
from contextlib import suppress
from pathlib import Path

from subword import folder
from subword.errors import LoadError

ALIASES = {
    "mbert": "google-bert/bert-base-multilingual-cased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "gpt2": "openai-community/gpt2",
}

_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")


def fetch(name: str) -> Path:
    """A model's main tokenizer file, beside its companions. A cached one needs no network."""
    repo = ALIASES.get(name, name)
    if known := _in_cache(repo):
        return known
    with warnings.catch_warnings():
        # In a notebook with no widgets, importing its progress bar warns of that.
        warnings.filterwarnings("ignore", "IProgress not found")
        import huggingface_hub as hub
        from huggingface_hub import errors, file_download  # noqa: F401

    def is_known(file: str) -> bool:
        """Whether the cache has the file, or the Hub's word that there is none."""
        return hub.try_to_load_from_cache(repo, file) is not None

    def fetch_if_new(file: str) -> None:
        with suppress(errors.EntryNotFoundError):
            if not is_known(file):
                hub.hf_hub_download(repo, file)

    try:
        fetch_if_new(folder.CONFIG)
        config = hub.try_to_load_from_cache(repo, folder.CONFIG)
        main, others = folder.TOKENIZER, list(folder.COMPANIONS)
        if isinstance(config, str) and folder.names_bert_japanese(Path(config)):
            main, others = folder.VOCAB_TXT, [*others, folder.ADDED_TOKENS]
        if isinstance(cached := hub.try_to_load_from_cache(repo, main), str):
            return Path(cached)
        # The main file comes last, so that having it shows that the rest were tried.
        for file in others if is_known(folder.CONFIG) else ():
            fetch_if_new(file)
        return Path(hub.hf_hub_download(repo, main))
    except (OSError, ValueError, errors.EntryNotFoundError) as error:
        raise _explain(name, repo, error) from error


def _in_cache(repo: str) -> Path | None:
    """Follows the cache's documented layout, since the client's own way takes 0.1 s to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, "--".join(["models", *repo.split("/")]))
    with suppress(OSError):
        snapshot = model / "snapshots" / (model / "refs" / "main").read_text()
        is_usual = (snapshot / folder.CONFIG).exists() and not folder.names_bert_japanese(
            snapshot / folder.CONFIG
        )
        if is_usual and (snapshot / folder.TOKENIZER).exists():
            return snapshot / folder.TOKENIZER
    return None


def _explain(name: str, repo: str, error: Exception) -> Exception:
    import difflib

    from huggingface_hub import errors

    # Some answers reach here as the cause of an error about the cache.
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    status = getattr(response, "status_code", None)
    close = difflib.get_close_matches(name, [*ALIASES, *ALIASES.values()], n=1, cutoff=0.75)
    hint = f" Did you mean {close[0]!r}?" if close and close[0] != name else ""
    if isinstance(error, errors.GatedRepoError):
        return PermissionError(
            f"{repo} is gated. Ask for access at https://huggingface.co/{repo},"
            " then sign in with `hf auth login`"
        )
    if isinstance(error, errors.EntryNotFoundError) and status == 404:
        return LoadError(f"{repo} has no {folder.TOKENIZER}{_other_file(repo)}")
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        return FileNotFoundError(
            f"{name!r} is not a file, a folder, or a model that the Hub will give."
            f"{hint or ' Check the spelling.'}"
            " For a private model, sign in with `hf auth login`"
        )
    if isinstance(error, errors.LocalEntryNotFoundError):
        return ConnectionError(
            f"{name!r} is not a path or a cached model, and the Hub is out of reach or"
            " HF_HUB_OFFLINE is set."
            f"{hint} Load it once while online, or give a local folder"
        )
    return OSError(f"could not fetch {repo}: {error}")


def _other_file(repo: str) -> str:
    import huggingface_hub as hub

    for name in (*_SENTENCEPIECE_FILES, folder.VOCAB_TXT):
        with suppress(OSError):
            if hub.file_exists(repo, name):
                return f", only {name}. To use that, download it and load the file by name"
    return ". Is it a model for text?"
