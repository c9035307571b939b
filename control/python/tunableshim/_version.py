# The project's one version number: CMakeLists.txt and pyproject.toml read it from here.
__version__ = "0.2.0"
