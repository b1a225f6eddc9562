import sqlite3
from contextlib import closing

import pytest
from building import move_in, write_config

from gaitgate.edges.store.store import Store, create_store


@pytest.fixture
def config(tmp_path):
    config = write_config(tmp_path)
    create_store(config.store)
    return config


@pytest.fixture
def store(config):
    with Store(config.store) as store:
        yield store


@pytest.fixture
def owner(store, config):
    return move_in(store, config, "owner")


@pytest.fixture
def keyless(config):
    """The database as someone without the key can reach it."""
    with closing(sqlite3.connect(config.store.path, isolation_level=None)) as connection:
        yield connection
