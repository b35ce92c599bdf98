"""Format 1. It is released, so it never changes."""

SCRIPT = """
CREATE TABLE images (
    source TEXT NOT NULL,
    size INTEGER NOT NULL,
    png BLOB NOT NULL,
    PRIMARY KEY (source, size)
);
CREATE TABLE renditions (
    corruption TEXT NOT NULL,
    severity INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    source TEXT NOT NULL,
    size INTEGER NOT NULL,
    pixels TEXT NOT NULL,
    libraries TEXT NOT NULL,
    PRIMARY KEY (corruption, severity, seed, source, size)
) WITHOUT ROWID;
CREATE TABLE items (
    id TEXT PRIMARY KEY,
    dataset TEXT NOT NULL,
    name TEXT NOT NULL,
    image TEXT NOT NULL,
    source TEXT NOT NULL,
    question TEXT NOT NULL,
    task TEXT NOT NULL,
    reference TEXT NOT NULL,
    final_rule TEXT NOT NULL,
    labels TEXT NOT NULL
);
CREATE INDEX items_by_image ON items (dataset, image);
CREATE INDEX items_by_source ON items (source);
CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    prompt TEXT NOT NULL,
    mask TEXT NOT NULL,
    decoder TEXT NOT NULL,
    confidence_source TEXT NOT NULL,
    image_size INTEGER NOT NULL,
    settings TEXT NOT NULL
);
CREATE TABLE vocabularies (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    words TEXT NOT NULL
);
CREATE TABLE maps (
    key TEXT PRIMARY KEY,
    arrays BLOB NOT NULL
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    trial TEXT NOT NULL UNIQUE,
    item_id TEXT NOT NULL REFERENCES items (id),
    setup_id TEXT NOT NULL REFERENCES setups (id),
    corruption TEXT NOT NULL,
    severity INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    answer TEXT NOT NULL,
    confidence REAL,
    token_confidence REAL,
    agreement REAL,
    low REAL,
    high REAL,
    case_key TEXT,
    verdict TEXT,
    graded_by TEXT,
    grader TEXT,
    soft_accuracy REAL,
    text TEXT NOT NULL,
    follow_up TEXT,
    map_key TEXT,
    masked_fraction REAL,
    uncertainty REAL,
    mask_seconds REAL,
    error TEXT,
    model_version TEXT,
    cost REAL,
    seconds REAL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX answers_by_item ON answers (item_id);
CREATE INDEX answers_by_case ON answers (case_key);
CREATE INDEX answers_ungraded ON answers (case_key) WHERE case_key NOT NULL AND verdict IS NULL;
CREATE INDEX answers_ungraded_in_order ON answers (id) WHERE case_key NOT NULL AND verdict IS NULL;
CREATE TABLE transcripts (
    trial TEXT PRIMARY KEY,
    exchanges TEXT NOT NULL
);
CREATE TABLE grades (
    id INTEGER PRIMARY KEY,
    uid BLOB NOT NULL UNIQUE DEFAULT (randomblob(16)),
    case_key TEXT NOT NULL,
    answer_id INTEGER NOT NULL REFERENCES answers (id),
    verdict TEXT,
    kind TEXT NOT NULL,
    grader TEXT NOT NULL,
    undoes INTEGER UNIQUE REFERENCES grades (id),
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX grades_by_case ON grades (case_key);
CREATE INDEX grades_by_grader ON grades (kind, grader);
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY,
    uid BLOB NOT NULL UNIQUE DEFAULT (randomblob(16)),
    answer_id INTEGER NOT NULL REFERENCES answers (id),
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    grader TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX remarks_by_answer ON remarks (answer_id);
CREATE TABLE claims (
    trial TEXT PRIMARY KEY,
    run TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    requests INTEGER NOT NULL,
    input_price REAL,
    output_price REAL,
    cost REAL NOT NULL,
    signature TEXT NOT NULL,
    created REAL NOT NULL,
    upload TEXT,
    remote TEXT,
    ending TEXT,
    replies INTEGER NOT NULL
);

CREATE TABLE submitted (
    trial TEXT NOT NULL,
    job TEXT NOT NULL REFERENCES jobs (id),
    item_id TEXT NOT NULL REFERENCES items (id),
    setup_id TEXT NOT NULL REFERENCES setups (id),
    corruption TEXT NOT NULL,
    severity INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    earlier TEXT NOT NULL,
    sent TEXT NOT NULL,
    worst REAL NOT NULL,
    PRIMARY KEY (trial, job)
);
CREATE INDEX submitted_by_job ON submitted (job);
CREATE INDEX submitted_by_item ON submitted (item_id);

CREATE VIEW live_grades AS
SELECT id, case_key, answer_id, verdict, kind, grader, created
FROM grades
WHERE verdict NOT NULL AND NOT EXISTS (SELECT 1 FROM grades AS undo WHERE undo.undoes = grades.id);
CREATE VIEW opinions AS
SELECT case_key, answer_id, kind, grader, verdict FROM live_grades AS own
WHERE kind != 'rule' AND id = (
    SELECT id FROM live_grades
    WHERE case_key = own.case_key AND +kind = own.kind AND +grader = own.grader
    ORDER BY created DESC, grader, verdict LIMIT 1
);
CREATE VIEW results AS
SELECT answers.id, dataset, items.name AS item, image, question, task, reference,
    corruption, severity, seed, model, prompt, mask, decoder,
    text, follow_up, outcome, answer, confidence, token_confidence, agreement, low, high,
    verdict, graded_by, grader, soft_accuracy,
    (SELECT group_concat(remarks.text, char(10)) FROM remarks
        WHERE answer_id = answers.id AND kind = 'note') AS note,
    (SELECT '[' || coalesce(group_concat(remarks.text), '') || ']' FROM remarks
        WHERE answer_id = answers.id AND kind = 'ruling') AS rulings,
    masked_fraction, uncertainty, mask_seconds, error, model_version, cost, seconds, created,
    labels, final_rule, confidence_source, image_size, settings, source, item_id, trial
FROM answers
JOIN items ON items.id = item_id
JOIN setups ON setups.id = setup_id
"""
