"""Make untrusted text safe to show in a terminal or to store in a database."""


def one_line(text: str, stand_in: str = " ") -> str:
    """Replace each line end, control code and stray byte with `stand_in`."""
    return "".join(char if char.isprintable() else stand_in for char in text)


def visible(text: str) -> str:
    """Escape each line end, control code and stray byte, as Python would."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
