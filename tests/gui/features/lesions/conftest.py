import pytest

from tests.cases import small_phantom


@pytest.fixture
def marked(driver):
    """A driver with the dock open, the cancer grown and chosen, and the Grow tool in hand."""
    driver.press("L")
    driver.click_at(small_phantom().cancer_mm)
    return driver


@pytest.fixture
def panel(marked):
    return marked.features.lesions.panel
