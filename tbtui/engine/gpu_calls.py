"""Calls through hip-python and cuda-bindings, which both return a status and then the results."""

from typing import Any

from tbtui.extras import pip_line


class CallError(RuntimeError):
    def __init__(self, step: str, error: str) -> None:
        super().__init__(f"{step} failed ({error})")
        self.error = error


class MissingError(CallError):
    """The bindings or the runtime are absent, or older than the call."""


class Bindings:
    """A vendor's module, imported on first use. Functions go by their name without the vendor's prefix."""

    def __init__(self, package: str, module: str, prefix: str, distribution: str) -> None:
        self._package, self._module, self._prefix, self._distribution = package, module, prefix, distribution

    def find(self, path: str) -> Any:
        """A function, a type or a member of an enum, as in `Enum.member`."""
        step = f"looking up {path.rpartition('.')[2]}"
        try:
            # As `from package import module`, since hip-python 10 has no such file.
            found = getattr(__import__(self._package, fromlist=[self._module]), self._module)
        except ImportError as error:
            cure = f"install it with {pip_line([self._distribution])}"
            raise MissingError(step, f"{self._distribution} cannot be imported: {error}; {cure}") from None
        for name in path.split("."):
            if not hasattr(found, name):
                raise MissingError(step, f"this version of {self._distribution} lacks it")
            found = getattr(found, name)
        return found

    def call(self, name: str, *arguments: Any) -> list[Any]:
        step = self._prefix + name
        function = self.find(step)
        try:
            status, *results = function(*arguments)
        except RuntimeError as error:
            # Both resolve a symbol when it is first called.
            raise MissingError(step, f"the runtime lacks it: {error}") from None
        if status.value:
            raise CallError(step, status.name)
        return list(results)
