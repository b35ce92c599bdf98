"""Removes what a model wraps its words in: tags, JSON, LaTeX and Markdown."""

import json
import re
import unicodedata
from collections.abc import Iterator

_ANSWER_TAG = r"(?:final[_ ]?)?answer|conclusion"
_OPENS_ANSWER = rf"<(?:{_ANSWER_TAG})>|<\|begin_of_box\|>|\[answer\]"
_CLOSES_ANSWER = rf"</(?:{_ANSWER_TAG})>|<\|end_of_box\|>|\[/answer\]"
_TAG_OPENING = re.compile(r"<|\[/?[Aa]")
_ANSWER_MARK = re.compile(rf"(?P<opens>{_OPENS_ANSWER})|{_CLOSES_ANSWER}", re.IGNORECASE)
_FIELD_TAG = re.compile(r"<(confidence|certainty|probability)(?:_\w{1,10})?>\s*", re.IGNORECASE)
_BLOCK_TAG = re.compile(
    r"</(?:confidence|certainty|probability)(?:_\w{1,10})?>"
    r"|</?(?:response|output|result|solution|explanation|summary|caption)>",
    re.IGNORECASE,
)
_CONTROL_TOKEN = re.compile(r"<\|start\|>assistant|<\|\w{1,30}\|>")
_POWER_TAG = re.compile(r"<sup>([^<]{1,20})</sup>")

_BRACE = re.compile(
    r"\\(?:(?P<box>boxed|fbox)|(?P<style>text(?:bf|it|rm)?|math(?:bf|rm|it|sf)|mbox)) ?\{|\\.|[{}]"
)
# As in Pandoc, the signs of a formula touch its text. Those of "$5 to $10" are prices.
_FORMULA = re.compile(
    r"\$\$([^$]+)\$\$|(?<![\\\d])\$(?=\S)((?:\\\$|[^$\n]){1,200}?)(?<![\s\\])\$(?!\d)"
    r"|(?<![\\\d])\$ ([^$\s]{1,40}) \$(?! ?\d)"
)
# Between digits, ** is a power.
_MARKUP = re.compile(
    r"(?<!\d)\*\*|\*\*(?!\d)|(?<![\w)*])\*(?=\w)|(?<=[\w%])\*(?![\w(*])|__|```\w*|`|^#{1,6} "
    r"|\\[()\[\]]|\\(?=[%$])|\{(?=,\})|(?<=\{,)\}",
    re.MULTILINE,
)
_MARKUP_CHARACTER = re.compile(r"[*_`#\\{]")
_ANSWER_KEY = re.compile(_ANSWER_TAG, re.IGNORECASE)

# Unicode's compatibility form would turn 4² into 42, and 1½ into 11/2.
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_LOWERED = re.compile(r"(?<=\d)[₀-₉]+")
_FRACTION_OR_CIRCLED = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞①-⑳])|(?<=[¼-¾⅐-⅞①-⑳])(?=\d|[①-⑳])")
# Before a number an en dash is a minus, and between two it makes a range.
_EN_DASH_AS_MINUS = re.compile(r"(?<![\w%)])–(?=\.?\d)")
_SAME_SIGNS = str.maketrans({"’": "'", "−": "-", "⁄": "/"})


def unwrap(text: str) -> str:
    """The text without tags, LaTeX wrappers or Markdown, in plain characters and spacing."""
    if not text.isascii():
        text = _plain_characters(text)
    if _TAG_OPENING.search(text):
        text = _FIELD_TAG.sub(r"\n\1: ", _ANSWER_MARK.sub("", text))
        text = _POWER_TAG.sub(r"^\1", _CONTROL_TOKEN.sub("", _BLOCK_TAG.sub("\n", text)))
    if "\\" in text:
        text = _without_commands(text)
    if "$" in text:
        text = _FORMULA.sub(lambda formula: formula[1] or formula[2] or formula[3], text)
    if _MARKUP_CHARACTER.search(text):
        text = _MARKUP.sub("", text)
    return "\n".join([" ".join(line.split()) for line in text.splitlines()]).strip()


def from_json(text: str) -> str:
    """A JSON object as labelled lines, with its answer marked. Other text is left as it is."""
    preamble, bare = "", text.strip()
    if bare.endswith("```"):
        preamble, _, fenced = bare.removesuffix("```").rpartition("```")
        bare = fenced.removeprefix("json").strip()
    if not bare.startswith("{"):
        return text
    try:
        fields = json.loads(bare, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return text
    lines = [preamble]
    for key, value in fields.items():
        shown = f"<answer>{value}</answer>" if _ANSWER_KEY.fullmatch(key) else value
        lines.append(f"{key.replace('_', ' ')}: {shown}")
    # An escape in JSON can stand for half a character, which cannot be stored.
    return "\n".join(lines).encode(errors="backslashreplace").decode()


def marked_answer(text: str) -> str | None:
    """What the reply puts in answer tags or in a box, if that is one thing."""
    if "\\" not in text and not _TAG_OPENING.search(text):
        return None
    boxed = [text[opening.end() : end] for opening, end in _commands(text) if opening["box"]]
    for marked in (boxed, list(_tagged(text))):
        answers = {unwrap(each) for each in set(marked)} - {""}
        if len(answers) == 1:
            return answers.pop()
    return None


def _tagged(text: str) -> Iterator[str]:
    start = None
    for mark in _ANSWER_MARK.finditer(text):
        if start is not None and not mark["opens"]:
            yield text[start : mark.start()]
        start = mark.end() if mark["opens"] else None
    if start is not None:
        yield text[start:]


def _commands(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """The opening of each LaTeX box or text style, and where its closing brace is."""
    openings: list[re.Match[str]] = []
    for token in _BRACE.finditer(text):
        if token[0] == "{" or token.lastgroup:
            openings.append(token)
        elif token[0] == "}" and openings:
            opening = openings.pop()
            # No answer is nested deeply, and reading every level would take quadratic time.
            if opening.lastgroup and len(openings) < 8:
                yield opening, token.start()


def _without_commands(text: str) -> str:
    spans = [span for opening, end in _commands(text) for span in (opening.span(), (end, end + 1))]
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]])


def _plain_characters(text: str) -> str:
    text = _LOWERED.sub(r"_\g<0>", _RAISED.sub(r"^\g<0>", _FRACTION_OR_CIRCLED.sub(" ", text)))
    return _EN_DASH_AS_MINUS.sub("-", unicodedata.normalize("NFKC", text).translate(_SAME_SIGNS))
