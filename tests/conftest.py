def pytest_addoption(parser):
    parser.addoption("--regenerate", action="store_true", help="rewrite golden files and rule docs")
