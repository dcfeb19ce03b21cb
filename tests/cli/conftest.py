import pytest

from support import SHARED_MODELS, Graft


@pytest.fixture
def graft(tmp_path_factory):
    return Graft(tmp_path_factory.mktemp("home"))


@pytest.fixture
def shared():
    if not SHARED_MODELS.is_dir():
        pytest.skip(f"{SHARED_MODELS} is absent")
    return SHARED_MODELS
