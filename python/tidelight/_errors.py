"""The package's exceptions, which the native module raises too."""


class Error(Exception):
    """The base class of the package's exceptions."""


class SceneError(Error, ValueError):
    """A scene has an invalid value, or its file cannot be parsed."""


class ArgumentError(Error, ValueError):
    """An argument that is not part of a scene is invalid."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class DeviceError(Error, RuntimeError):
    """The GPU is unavailable or has failed."""


class InternalError(Error, RuntimeError):
    """Tidelight has a bug."""


class SceneWarning(UserWarning):
    """Part of a scene was ignored, replaced or added."""
