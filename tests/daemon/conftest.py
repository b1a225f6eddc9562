import pytest
from home import Home


@pytest.fixture
async def unopened(tmp_path):
    """Set up, with its broker running but no daemon yet."""
    async with Home(tmp_path) as home:
        yield home


@pytest.fixture
async def home(unopened):
    return await unopened.open()
