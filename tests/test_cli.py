import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.support.scripted import design, pets, write_images

ASKANCE = [sys.executable, "-m", "askance.cli"]


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("run --corruption gausian_noise", "Did you mean 'gaussian_noise'?"),
        ("run --severity 0-9", "write 0 to 5"),
        ("run --severity 5-1", "write 0 to 5"),
        ("run --mask prob", "Did you mean 'probe'?"),
        ("run --limit 0", "limit"),
        ("run --limit many", "--limit"),
        ("run --model gpt", "PROVIDER/NAME"),
        ("run --model scripted/a --mask probe", "cannot be masked"),
        ("run --model scripted/a --tiles", "does not take tiles"),
        ("run --model hf/./no/such/folder", "neither a folder nor a repository"),
        ("run --dataset nowhere", "nowhere does not exist"),
        ("run --dataset 0.png --model scripted/a", "--question"),
        ("run missing.toml", "missing.toml"),
        ("report --db absent.db", "does not exist"),
        ("report --db 0.png", "not an askance study"),
        ("report --by modle", "Did you mean 'model'?"),
        ("export --format xlsx", "csv, jsonl"),
        ("export -o askance.db", "is an input"),
        ("corrupt 0.png -o out.jpg", ".png"),
        ("corrupt 0.png -o 0.png", "is an input"),
        ("corrupt 0.png -o out.png --severity 6", "0 (clean) to 5"),
        ("reprot", "report"),
        ("", "needs a terminal"),
    ],
)
def test_a_mistake_is_one_line_with_its_cure(askance, study, script, tmp_path, arguments, cure):
    write_images(tmp_path, 1)
    result = askance(*arguments.split())
    assert result.code != 0 and result.out == ""
    assert cure in result.err and result.err.count("\n") == 1


def test_corrupt_writes_the_pixels_that_a_model_is_shown(askance, study, script, tmp_path):
    study.run(design(corruptions="snow", severities=2, seed=9), [pets(tmp_path, 1)])
    askance(
        "corrupt",
        "pets0/0.png",
        "-o",
        "out.png",
        "--corruption",
        "Snow",
        "--severity",
        2,
        "--seed",
        9,
    )
    assert np.array_equal(Image.open(tmp_path / "out.png"), script.requests[0].picture.pixels)


def test_a_dry_run_counts_and_leaves_nothing(askance, script, tmp_path):
    result = askance("run", "--model", "scripted/a", "--limit", 3, "--dry-run")
    assert "48 requests" in result.out
    assert not script.requests and not list(tmp_path.iterdir())


def loaded_by(*arguments):
    program = (
        "import sys; from askance.cli.main import invoke; invoke(sys.argv[1:]); print(*sys.modules)"
    )
    return set(
        subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).split()
    )


def test_heavy_libraries_load_only_when_used(study):
    assert not loaded_by("--help") & {"numpy", "pydantic", "textual", "torch"}
    heavy = {"textual", "torch", "transformers", "cv2", "openai", "anthropic", "google.genai"}
    assert not loaded_by("report") & heavy
