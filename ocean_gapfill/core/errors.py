"""The error and the warning that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message names the cause and the repair; the command prints it and exits with status 2."""


class NumericalWarning(RuntimeWarning):
    """A solver did not converge, or a factorisation failed. The result is the best that was reached."""
