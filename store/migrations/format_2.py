"""Format 2: runs, removal, display names, spot checks, and a rule's verdict for each answer."""

_TABLES = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    design TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    last_started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE run_answers (
    answer_id INTEGER NOT NULL REFERENCES answers (id),
    run_id INTEGER NOT NULL REFERENCES runs (id),
    removed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (answer_id, run_id)
) WITHOUT ROWID;
CREATE INDEX run_answers_by_run ON run_answers (run_id, removed);
CREATE TABLE item_changes (
    item_id TEXT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    superseded INTEGER NOT NULL,
    PRIMARY KEY (item_id, run_id)
) WITHOUT ROWID;
CREATE TABLE datasets (
    name TEXT PRIMARY KEY,
    location TEXT,
    details TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE display_names (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    display_name TEXT NOT NULL,
    PRIMARY KEY (kind, name),
    UNIQUE (kind, display_name)
);
CREATE TABLE spot_checks (
    case_key TEXT PRIMARY KEY,
    stratum TEXT NOT NULL,
    drawn INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE versions (
    part TEXT PRIMARY KEY,
    version INTEGER NOT NULL
);

ALTER TABLE items ADD COLUMN origin TEXT NOT NULL DEFAULT 'dataset';
ALTER TABLE items ADD COLUMN votes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN superseded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN columns TEXT NOT NULL DEFAULT '{}';
ALTER TABLE answers ADD COLUMN status TEXT NOT NULL DEFAULT 'counted';
ALTER TABLE answers ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE answers ADD COLUMN rule TEXT;
ALTER TABLE answers ADD COLUMN rule_verdict TEXT;
ALTER TABLE answers ADD COLUMN measures TEXT NOT NULL DEFAULT '{}';
ALTER TABLE grades ADD COLUMN revises TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN run_id INTEGER REFERENCES runs (id);

DROP INDEX answers_ungraded;
DROP INDEX answers_ungraded_in_order;
CREATE INDEX answers_ungraded ON answers (case_key, status)
    WHERE case_key NOT NULL AND verdict IS NULL;
CREATE INDEX answers_ungraded_in_order ON answers (id, status)
    WHERE case_key NOT NULL AND verdict IS NULL;
CREATE INDEX grades_by_answer ON grades (answer_id);
"""

# Format 1 kept no runs, so all that a file holds becomes its first run. Its key is one
# that copies of the file share.
_CONTENTS = """
INSERT INTO runs (key, kind, created, design)
WITH asked AS MATERIALIZED (
    SELECT setup_id, corruption, severity, seed FROM answers
    UNION SELECT setup_id, corruption, severity, seed FROM submitted
)
SELECT coalesce((SELECT trial FROM answers ORDER BY id LIMIT 1), 'no answers'), 'upgrade',
    coalesce((SELECT min(created) FROM answers), strftime('%Y-%m-%dT%H:%M:%fZ')),
    json_object(
        'datasets', (
            SELECT json_group_array(json_object('name', dataset))
            FROM (SELECT DISTINCT dataset FROM items)
        ),
        'models', json_group_array(DISTINCT model),
        'prompts', json_group_array(DISTINCT prompt) FILTER (WHERE prompt != 'caption'),
        'masks', json_group_array(DISTINCT mask),
        'decoders', json_group_array(DISTINCT decoder) FILTER (WHERE decoder != 'default'),
        'corruptions', json_group_array(DISTINCT corruption) FILTER (WHERE severity > 0),
        'severities', json_group_array(DISTINCT severity),
        'image_size', nullif(min(image_size), 640),
        'seed', nullif(max(seed), 0)
    )
FROM asked JOIN setups ON setups.id = setup_id GROUP BY 'all';
INSERT INTO run_answers (answer_id, run_id) SELECT answers.id, runs.id FROM answers, runs;
UPDATE jobs SET run_id = (SELECT id FROM runs);
INSERT INTO datasets (name) SELECT DISTINCT dataset FROM items;

UPDATE items SET origin = 'unknown' WHERE task = 'caption' OR (reference = '[]' AND name = '');
UPDATE items SET origin = 'import' WHERE id IN (
    SELECT item_id FROM answers JOIN setups ON setups.id = setup_id
    WHERE json_extract(settings, '$.imported')
);
UPDATE items SET votes = 1 WHERE json_array_length(reference) = 10 AND task != 'caption'
    AND dataset IN (
        SELECT dataset FROM items WHERE json_array_length(reference) = 10
            AND (SELECT count(DISTINCT value) FROM json_each(reference)) < 10
    );
UPDATE answers SET (rule, rule_verdict) = (
    SELECT grader, verdict FROM live_grades WHERE case_key = answers.case_key AND +kind = 'rule'
) WHERE verdict NOT NULL;
UPDATE grades AS own SET revises = (
    SELECT coalesce(group_concat(hex(uid)), '') FROM grades
    WHERE case_key = own.case_key AND +kind = own.kind AND +grader = own.grader AND id < own.id
) WHERE kind = 'person';
"""

_VIEWS = """
DROP VIEW results;
DROP VIEW opinions;
DROP VIEW live_grades;
CREATE VIEW given_grades AS
SELECT * FROM grades
WHERE +kind != 'rule' AND verdict NOT NULL
    AND NOT EXISTS (SELECT 1 FROM grades AS undo WHERE undo.undoes = grades.id);
CREATE VIEW live_grades AS
SELECT id, case_key, answer_id, verdict, kind, grader, created FROM given_grades
UNION ALL
SELECT NULL, case_key, min(id), rule_verdict, 'rule', rule, min(created) FROM answers
WHERE rule NOT NULL GROUP BY case_key, rule, rule_verdict;
CREATE VIEW opinions AS
SELECT case_key, answer_id, kind, grader, verdict FROM given_grades AS own
WHERE id = (
    SELECT id FROM given_grades
    WHERE case_key = own.case_key AND +kind = own.kind AND +grader = own.grader
    ORDER BY created DESC, grader, verdict LIMIT 1
);
CREATE VIEW all_results AS
SELECT answers.id,
    coalesce(
        (SELECT display_name FROM display_names WHERE kind = 'dataset' AND name = dataset), dataset
    ) AS dataset,
    items.name AS item, image, question, task, reference,
    corruption, severity, seed, model, prompt, mask, decoder,
    text, follow_up, outcome, answer, confidence, token_confidence, agreement, low, high,
    verdict, graded_by, grader, soft_accuracy,
    (SELECT group_concat(remarks.text, char(10)) FROM remarks
        WHERE answer_id = answers.id AND kind = 'note') AS note,
    (SELECT '[' || coalesce(group_concat(remarks.text), '') || ']' FROM remarks
        WHERE answer_id = answers.id AND kind = 'ruling') AS rulings,
    masked_fraction, uncertainty, mask_seconds, error, model_version, cost, seconds, created,
    labels, final_rule, confidence_source, image_size, settings, source, item_id, trial,
    status, votes, origin, dataset AS stored_dataset, setup_id, case_key,
    (SELECT display_name FROM display_names WHERE kind = 'model' AND name = model) AS display_name
FROM answers
JOIN items ON items.id = item_id
JOIN setups ON setups.id = setup_id;
CREATE VIEW results AS
SELECT * FROM all_results
WHERE status = iif(EXISTS (SELECT 1 FROM runs), 'counted', 'explored')
"""

SCRIPT = _TABLES + _CONTENTS + _VIEWS
