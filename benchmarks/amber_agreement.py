"""askance's AMBER caption scorer beside a reference that uses NLTK, as the official one does.

python -m benchmarks.amber_agreement DATA

DATA is the tests' folder of public data. The script needs nltk 3.8.1, with its punkt,
averaged_perceptron_tagger and wordnet data. The COCO captions are a held-out check, so do not
fit askance's rules to them.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import nltk

from askance.engine.hallucination.amber import Associations

FIGURES = {
    "CHAIR": ("invented", "mentions"),
    "Cover": ("named_rightly", "present"),
    "Hal": ("hallucinating", "captions"),
    "Cog": ("tempted", "tempting"),
}
TEMPTING_PER_IMAGE = 5


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


class Reference:
    """The official method. It shares no code with askance's scorer."""

    def __init__(self, relation, safe_words, similar_pairs):
        self.relation, self.safe_words = relation, safe_words
        self.vocabulary = set(relation).union(*relation.values())
        self.similar = {frozenset(pair[:2]) for pair in similar_pairs}
        self.lemmatise = nltk.WordNetLemmatizer().lemmatize
        self.tagger = nltk.PerceptronTagger()

    def nouns(self, caption):
        tagged = self.tagger.tag(nltk.word_tokenize(caption))
        lemmas = [self.lemmatise(word) for word, tag in tagged if tag.startswith("NN")]
        return [lemma for lemma in lemmas if lemma in self.vocabulary]

    def first_match(self, noun, objects, *, similar):
        """The index of the first object that the noun stands for, in a set that may be empty."""
        words = [
            (word, at) for at, name in enumerate(objects) for word in self.relation.get(name, [])
        ]
        words += [(name, at) for at, name in enumerate(objects)]
        for word, at in words:
            if word == noun or (similar and {word, noun} in self.similar):
                return {at}
        return set()

    def counts(self, nouns, truth, tempting):
        covered, tempted, invented = set(), set(), 0
        for noun in nouns:
            if noun in self.safe_words:
                continue
            found = self.first_match(noun, truth, similar=False)
            if not found:
                tempted |= self.first_match(noun, tempting, similar=False)
                tempted |= self.first_match(noun, tempting, similar=True)
                found = self.first_match(noun, truth, similar=True)
            covered |= found
            invented += not found
        return {
            "captions": 1,
            "hallucinating": int(invented > 0),
            "mentions": len(nouns),
            "invented": invented,
            "named_rightly": len(covered),
            "present": len(truth),
            "tempted": len(tempted),
            "tempting": len(tempting),
        }


def check_reference(reference, cases, official):
    """Stops unless each caption's nouns and counts are those that the official scorer gave."""
    wrong = 0
    for (caption, truth, tempting), theirs in zip(cases, official, strict=True):
        nouns = reference.nouns(caption)
        counts = reference.counts(nouns, truth, tempting)
        found = [nouns, counts["invented"], counts["named_rightly"], counts["tempted"]]
        keys = ("nouns", "hallucinated", "truth_covered", "hallu_covered")
        wrong += found != [theirs[key] for key in keys]
    if wrong:
        raise SystemExit(f"The reference differs from the official scorer on {wrong} captions.")
    print(f"The reference equals the official scorer on all {len(cases):,} captions.\n")


def coco_cases(data, instances, vocabulary, annotations):
    """Captions of COCO photos by set, with truth and tempting objects in AMBER's words."""

    def case(caption, classes):
        truth = sorted(set(classes) & vocabulary)
        # COCO lists no tempting objects, so these are AMBER's commonest beside the same truth.
        votes = Counter(
            name
            for image in annotations
            if set(image["truth"]) & set(truth)
            for name in image["hallu"]
            if name not in truth
        )
        return caption, truth, [name for name, _ in votes.most_common(TEMPTING_PER_IMAGE)]

    sets = {
        f"LLaVA-1.5, {name}": [
            case(row["caption"], row["objects"])
            for row in read_lines(data / f"scored/chair_llava15_{name}.jsonl")
        ]
        for name in ("greedy", "beam5", "opera")
    }
    names = {category["id"]: category["name"] for category in instances["categories"]}
    classes = {}
    for each in instances["annotations"]:
        classes.setdefault(each["image_id"], []).append(names[each["category_id"]])
    sets["Five models"] = [
        case(row["text"], classes[row["image_id"]])
        for path in sorted((data / "coco/model_captions").glob("*.jsonl"))
        for row in read_lines(path)
    ]
    return sets


def compare(name, cases, scorer, reference):
    ours, theirs, extra, missed = Counter(), Counter(), Counter(), Counter()
    other_words = 0
    for caption, truth, tempting in cases:
        marks, nouns = scorer.mark(caption, truth, tempting), reference.nouns(caption)
        ours.update(marks.counts)
        theirs.update(reference.counts(nouns, truth, tempting))
        found, expected = Counter(mention.object for mention in marks.mentions), Counter(nouns)
        extra += found - expected
        missed += expected - found
        # Only these captions can change Hal, whatever the truth is.
        other_words += bool((set(found) ^ set(expected)) - set(reference.safe_words))
    print(f"{name}: {len(cases):,} captions (askance / reference)")
    for figure, (part, whole) in FIGURES.items():
        first, second = (100 * total[part] / total[whole] for total in (ours, theirs))
        print(f"  {figure:5} {first:6.2f} / {second:6.2f}  {first - second:+.2f}")
    differing, mentions = extra.total() + missed.total(), theirs["mentions"]
    print(f"  Mentions that differ: {differing} of {mentions:,}, {differing / mentions:.2%}")
    print(f"  Captions whose objects differ: {other_words}, {other_words / len(cases):.1%}")
    print(f"  Only askance, {extra.total()}: {dict(extra.most_common(8))}")
    print(f"  Only the reference, {missed.total()}: {dict(missed.most_common(8))}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    scored = data / "scored"
    relation = read_json(scored / "amber/relation.json")
    safe_words = (scored / "amber/safe_words.txt").read_text(encoding="utf-8").split()
    pairs = read_json(scored / "amber_similar_pairs.json")["pairs"]
    scorer, reference = Associations(relation, safe_words), Reference(relation, safe_words, pairs)

    annotations = [each for each in read_json(scored / "amber/annotations.json") if "hallu" in each]
    replies = read_json(scored / "amber_llava15_7b_responses.json")
    captions = {reply["id"]: reply["response"] for reply in replies}
    fitted = [(captions[each["id"]], each["truth"], each["hallu"]) for each in annotations]
    official = read_json(scored / "amber_llava15_7b_expected.json")["per_response"]
    check_reference(reference, fitted, official)

    compare("AMBER, which the rules were fitted to", fitted, scorer, reference)

    instances = read_json(data / "coco/annotations/instances.json")
    sets = coco_cases(data, instances, reference.vocabulary, annotations)
    classes = {category["name"] for category in instances["categories"]} & reference.vocabulary
    print(f"The truth uses the {len(classes)} COCO classes in AMBER's vocabulary.\n")
    for name, cases in sets.items():
        compare(name, cases, scorer, reference)

    # COCO has no sky or road, so above nearly every caption hallucinates, which hides a gap in Hal.
    coco_words = classes.union(*(relation.get(name, []) for name in classes))
    lenient = [*safe_words, *(reference.vocabulary - coco_words)]
    scorer, reference = Associations(relation, lenient), Reference(relation, lenient, pairs)
    for name, cases in sets.items():
        compare(f"{name}, with words outside those classes safe", cases, scorer, reference)


if __name__ == "__main__":
    main()
