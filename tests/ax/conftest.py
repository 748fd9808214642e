import pytest
from ax.api.configs import StorageConfig
from ax.storage.sqa_store.db import create_all_tables, get_engine, init_engine_and_session_factory


@pytest.fixture
def database(tmp_path):
    url = f"sqlite:///{tmp_path / 'campaign.db'}"
    init_engine_and_session_factory(url=url, force_init=True)
    create_all_tables(get_engine())
    yield StorageConfig(url=url)
    get_engine().dispose()
