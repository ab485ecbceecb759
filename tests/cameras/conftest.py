from tests.running_engine import engine  # noqa: F401 - It is a fixture.
