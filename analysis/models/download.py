"""Finds an ONNX sentence model on disk, and downloads it into the Hugging Face cache."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from continuity.analysis.models.embedder import EmbedderError
from continuity.analysis.telemetry import disable_hub_telemetry
from continuity.analysis.text.cleaning import one_line

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
# Full precision only: a dynamically quantised graph gives a text another vector in another batch.
_GRAPHS = ("onnx/model.onnx", "model.onnx")


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    graph: Path


def files_in(folder: Path) -> ModelFiles | None:
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    return ModelFiles(folder, graph) if graph and (folder / TOKENIZER).is_file() else None


def cached_files(repository: str, commit: str | None = None) -> ModelFiles | None:
    """Look in the cache by its documented layout, since importing the hub's own lookup takes longer than a query."""
    disable_hub_telemetry()
    from huggingface_hub import constants

    root = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
    try:
        return files_in(root / "snapshots" / (commit or (root / "refs" / "main").read_text().strip()))
    except OSError:
        return None


def download(repository: str, commit: str | None = None) -> ModelFiles:
    disable_hub_telemetry()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        # A download retries for half a minute where there is no network. This fails at once.
        token = None if _needs_login(repository, commit) else False
        folder = Path(hf_hub_download(repository, TOKENIZER, revision=commit, token=token)).parent
        # The graph comes last, so that finding it in the cache means that the rest is there too.
        for name in (POOLING, *(part for graph in _GRAPHS for part in (graph + "_data", graph))):
            with suppress(EntryNotFoundError):
                hf_hub_download(repository, name, revision=commit, token=token)
            if files := files_in(folder):
                return files
        reason = f"neither {' nor '.join(_GRAPHS)} could be fetched"
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        reason = one_line(str(error)).split(". ")[0]
    model = f"{repository}@{commit}" if commit else repository
    raise EmbedderError(
        f"cannot download the model {model} ({reason}); check its name and the network, "
        "or set `embedder` to a folder that holds it"
    )


def _needs_login(repository: str, commit: str | None) -> bool:
    """The user's token tells the hub who they are, so it is sent only for a model that is refused without it."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    url = hf_hub_url(repository, TOKENIZER, revision=commit)
    try:
        get_hf_file_metadata(url, token=False)
    except HfHubHTTPError:
        get_hf_file_metadata(url)
        return True
    return False
