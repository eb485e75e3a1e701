"""The one error that reaches people as a single line."""


class InputError(Exception):
    """Something a person gave or set up cannot be used. `template` is an English message that the catalogues know."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template % values)
        self.template, self.values = template, values
