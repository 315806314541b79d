"""Run inside a notebook's kernel: give each figure's words as its plain-text form."""


def install() -> None:
    from IPython import get_ipython

    def words(figure, printer, cycle) -> None:
        from matplotlib.text import Text

        printer.text(" | ".join(filter(None, map(Text.get_text, figure.findobj(Text)))))

    plain = get_ipython().display_formatter.formatters["text/plain"]
    plain.for_type_by_name("matplotlib.figure", "Figure", words)
