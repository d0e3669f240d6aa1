import pytest
from tools.dashboards.programs import Missing, prometheus


@pytest.fixture(scope="session")
def programs():
    try:
        return prometheus()
    except Missing as error:
        pytest.skip(str(error))
