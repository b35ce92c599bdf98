"""Wrote `format-1-colours/`. It runs only on commit 5d256d0, in a folder with `photos/` in it."""

import shutil

from askance.engine import Design, Study, add_model


def design():
    model = add_model("colours", lambda image, prompt: "Red (80%)")
    photos = {"path": "photos", "question": "What colour is it?"}
    return Design(datasets=[photos], models=model, corruptions="contrast", severities="0,3")


if __name__ == "__main__":
    with Study("askance.db") as study:
        study.run(design())
    shutil.move("askance.db", "study.sqlite")
