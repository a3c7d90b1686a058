"""Other people's text on one line, with nothing that a terminal obeys or a database refuses."""


def one_line(text: str, stand_in: str = " ") -> str:
    """With `stand_in` for each line end, control code and stray byte."""
    return "".join(char if char.isprintable() else stand_in for char in text)


def visible(text: str) -> str:
    """With each of those spelt out, as Python would escape it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
