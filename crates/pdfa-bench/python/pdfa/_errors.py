"""The exceptions. A file that cannot be read or written raises `OSError`."""


class Error(Exception):
    """Any failure of a job."""


class UsageError(Error, ValueError):
    """The keywords make no sense, alone or together."""


class InputError(Error, ValueError):
    """The job cannot be done on these traces, or on this model."""


class ModelError(Error, RuntimeError):
    """A language model cannot be loaded, or gave no usable answer."""
