"""The ways in which people and their editors save a text, none of which changes what it says."""
import codecs

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "comments": lambda text: ("# run 2\n" + text.replace("\n", "\n# line 1\n")).encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "tabs expanded": lambda text: text.expandtabs().encode(),
    "indented": lambda text: ("    " + text.replace("\n", "\n    ")).encode(),
}
