"""Emptying a database, and putting a backup's contents in its place."""

import sqlite3

from textgauge.store.campaigns.judges import hand_over

# Children first, which spares SQLite the search for each row's dependants.
TABLES = """campaign_tasks campaign_judges campaign_questions campaign_lines campaigns
    judgments rankings verdicts keys items target_pairs targets sources
    dimensions segments samples properties""".split()
_LINKS = """SELECT c.name, c.made, j.name, j.id, token, revoked
    FROM campaign_judges j JOIN campaigns c ON c.id = campaign"""


def empty(connection: sqlite3.Connection) -> None:
    for table in (*TABLES, "sqlite_sequence"):
        connection.execute(f"DELETE FROM {table}")


def restore(connection: sqlite3.Connection, backup: sqlite3.Connection) -> None:
    """Row by row within the caller's transaction, so other connections see it as any other change."""
    links = {row[:3]: row[4:] for row in connection.execute(_LINKS)}
    empty(connection)
    for table in (*reversed(TABLES), "dead_links", "sqlite_sequence"):
        if table == "sqlite_sequence":  # Copying the sources has filled it.
            connection.execute("DELETE FROM sqlite_sequence")
        rows = backup.execute(f"SELECT * FROM {table}")
        insert = "INSERT OR IGNORE" if table == "dead_links" else "INSERT"
        connection.executemany(
            f"{insert} INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows
        )
    # A judge whom both have keeps the link of today.
    for row in connection.execute(_LINKS).fetchall():
        if row[:3] in links:
            update = "UPDATE campaign_judges SET (token, revoked) = (?, ?) WHERE id = ?"
            connection.execute(update, (*links[row[:3]], row[3]))
    end_dead_links(connection)


def end_dead_links(connection: sqlite3.Connection) -> None:
    """Revoke any judge who came back with a link that was ended, and hand the open tasks over."""
    connection.execute("UPDATE campaign_judges SET revoked = 1 WHERE token IN dead_links")
    query = "SELECT DISTINCT campaign FROM campaign_judges WHERE revoked AND done < total"
    for (campaign,) in connection.execute(query).fetchall():
        hand_over(connection, campaign)
