"""Run inside a notebook's kernel: give each figure's words as its plain-text form."""


def install() -> None:
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    def words(figure: Figure) -> str:
        return " | ".join(filter(None, map(Text.get_text, figure.findobj(Text))))

    Figure.__repr__ = words
