"""What a review found out about each test, and which checks a change has weakened."""

from alembic import op

revision = "0015"
down_revision = "0014"

VIEW = """
CREATE VIEW v_tests AS
SELECT reviews.session, strftime('%Y-%m-%dT%H:%M:%fZ', reviews.at / 1000.0, 'unixepoch') AS at,
    json_extract(report.value, '$.reviewer') AS reviewer, test.value AS test, kind.key AS result
FROM reviews, json_each(reviews.tests) AS report, json_each(report.value) AS kind,
    json_each(CASE WHEN kind.type = 'array' THEN kind.value ELSE '[]' END) AS test
"""


def upgrade() -> None:
    op.execute("ALTER TABLE reviews ADD COLUMN tests TEXT")
    op.execute("ALTER TABLE reviews ADD COLUMN weakened TEXT")
    op.execute(VIEW)


def downgrade() -> None:
    op.execute("DROP VIEW v_tests")
    op.execute("ALTER TABLE reviews DROP COLUMN weakened")
    op.execute("ALTER TABLE reviews DROP COLUMN tests")
