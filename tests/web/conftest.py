import pytest
from premises import Premises


@pytest.fixture
async def premises(tmp_path, mosquitto):
    async with Premises(tmp_path, mosquitto) as premises:
        yield await premises.start()


@pytest.fixture
async def admin(premises):
    return await premises.client("admin")


@pytest.fixture
async def phone(premises, admin):
    return await premises.paired_phone(admin)
