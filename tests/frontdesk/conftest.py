from tests.inventory.conftest import hotel

__all__ = ["hotel"]
