"""Rows of tab-separated text."""


def tsv_row(*cells: str) -> str:
    """A line that reads back the same through `csv.reader(dialect="excel-tab")`, pandas or a spreadsheet.

    Many OCR trainers just split at the tab, so a cell is quoted only where those other readers would misread it.
    `csv.writer` would also quote 12" and every other cell that merely holds a quotation mark.
    """
    return "\t".join(map(_cell, cells)) + "\n"


def _cell(text: str) -> str:
    if text.startswith('"') or any(separator in text for separator in "\t\r\n"):
        return '"' + text.replace('"', '""') + '"'
    return text
