import sqlite3
from contextlib import closing


def query(path, statement):
    """The rows of one statement, which is committed."""
    with closing(sqlite3.connect(path, autocommit=True)) as db:
        return db.execute(statement).fetchall()
