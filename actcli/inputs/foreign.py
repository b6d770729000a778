"""Name the format of a file that actcli does not read, and say how to convert it."""

import os
import re

from actcli.errors import Error

_UNPACK = "Unpack it first, or pack it with gzip."
_TO_TABLE = "Save it as CSV or Parquet."
_TO_ARRAYS = "Load it in Python, and save its arrays with numpy.savez."
_TO_NUMBERS = "Give the numbers themselves, as CSV or .npy."
# How the file starts, what it is, and the mend
_SIGNATURES = (
    (rb"BZh\d(1AY&SY|\x17rE8P)", "packed with bzip2", _UNPACK),
    (rb"\xfd7zXZ\0|\x5d\0\0", "packed with xz", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "packed with Zstandard", _UNPACK),
    (rb"\x04\x22\x4d\x18", "packed with LZ4", _UNPACK),
    (rb"\x1f\x8b\x08", "packed with gzip twice", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|.{257}ustar(\0|  \0)", "an archive of files", "Unpack it first."),
    (rb"ARROW1\0|FEA1\0|\xff{4}..\0\0", "a Feather or Arrow file", _TO_TABLE),
    (rb"ORC[\0-\x1f]|Obj\x01", "an ORC or Avro file", _TO_TABLE),
    (
        rb"MATLAB \d\.\d MAT-file",
        "a MATLAB file",
        "Export it with writematrix, or by scipy.io and numpy.savez.",
    ),
    (rb"\x89HDF\r\n", "an HDF5 file", _TO_ARRAYS),
    (rb"CDF[\x01\x02\x05]", "a netCDF file", _TO_ARRAYS),
    (rb"GGUF.\0", "a GGUF model", _TO_ARRAYS),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as 'CSV UTF-8'."),
    (rb"SQLite format 3\0", "an SQLite database", _TO_TABLE),
    (rb"RD[AXB]\d\n|X\n\0\0\0", "one of R's own files", "Save it with write.csv."),
    (rb"<stata_dta>", "a Stata file", _TO_TABLE),
    (rb"\x89PNG|\xff\xd8\xff|%PDF-", "a picture or a PDF", _TO_NUMBERS),
)
# These have no signature.
_EXTENSIONS = {
    ".mat": ("a MATLAB file", _TO_ARRAYS),
    ".onnx": ("an ONNX model", _TO_ARRAYS),
    ".tflite": ("a TFLite model", _TO_ARRAYS),
    ".joblib": ("a pickle", _TO_ARRAYS),
}


def refuse_foreign(head: bytes, name: str) -> None:
    """`head` holds the first bytes of a file that is in no format of actcli's."""
    if head[:512].replace(b"\n", b"").replace(b"\r", b"").decode(errors="surrogateescape").isprintable():
        return  # text, which spares compiling the patterns
    for signature, what, mend in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise _not_read(name, what, mend)


def not_text(head: bytes, name: str) -> Error:
    """The error for a file with no known signature that cannot be decoded."""
    extension = os.path.splitext(name.lower())[1]
    if extension in _EXTENSIONS:
        return _not_read(name, *_EXTENSIONS[extension])
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):  # the marks of UTF-16
        return Error(
            f"{name}: it holds binary data in an unknown format, and no UTF-8 text.",
            "Save it as CSV, Parquet, .npy or .safetensors.",
        )
    return Error(f"{name}: it is not UTF-8 text.", "Save it as UTF-8 ('CSV UTF-8' in a spreadsheet).")


def foreign_zip(members: list[str], name: str) -> Error:
    """The error for a zip file that holds no arrays."""
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(members):
        return _not_read(name, "a spreadsheet's workbook", "Save the sheet as 'CSV UTF-8'.")
    if "model.weights.h5" in members:
        return _not_read(name, "a Keras model", _TO_ARRAYS)
    return Error(
        f"{name}: this zip file is no .npz or .pt.", "Unpack it first, or save the data with numpy.savez."
    )


def _not_read(name: str, what: str, mend: str) -> Error:
    return Error(f"{name}: it is {what}, which actcli does not read.", mend)
