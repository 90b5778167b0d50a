"""The installed files that BodyScan never uses. They are left out of its environments and of the bundle.

Qt comes in wheels that hold every module, among them a web browser and some that are under the GPL alone.
"""

import re
import shutil
from pathlib import Path, PurePath

QT_MODULES = (
    *("QtCore", "QtGui", "QtWidgets", "QtMultimedia", "QtPdf", "QtPdfWidgets", "QtPrintSupport"),
    # For the icons, and for Qt Multimedia.
    *("QtSvg", "QtNetwork"),
)
# What those and their plugins link to, and the tests' mouse and keyboard.
_QT_LIBRARIES = {name.removeprefix("Qt") for name in QT_MODULES} | {
    *("Concurrent", "DBus", "FFmpegStub", "OpenGL", "Test", "WaylandClient", "WlShellIntegration", "XcbQpa"),
    *("Qml", "QmlMeta", "QmlModels", "QmlWorkerScript", "Quick"),
}
_QT_LIBRARY = re.compile(r"(?:lib)?Qt6?(?!Asyncio)([A-Z0-9]\w+)[.-]")
_QT_PLUGINS = re.compile(
    r"(iconengines|imageformats|multimedia|printsupport|styles|wayland-decoration-client)/"
    r"|platforms/(lib)?q(cocoa|offscreen|wayland|windows|xcb)"
    r"|platforminputcontexts/lib(compose|ibus)"
    r"|platformthemes/libqxdg"
    r"|wayland-shell-integration/libxdg"
)
_QT_TOOLS = re.compile(
    r"(doc|glue|include|libexec|metatypes|qml|resources|scripts|typesystems|\w+\.app)/"
    r"|(\w+|\w+\.exe|opengl32sw\.dll)$"
    r"|translations/(?!qtbase_|qtmultimedia_)"
    # Copies of FFmpeg's libraries, under names that nothing links to.
    r"|lib/lib(av|sw)\w+\.(so|so\.\d+\.[\d.]+|\d+\.[\d.]+\.dylib)$"
)
_UNUSED = re.compile(
    r"(.*/)?tests/"
    r"|torch/(include|test)/"
    r"|onnx/backend/test/"
    # The Python module has its own copy of this library.
    r"|onnxruntime/(capi/libonnxruntime\.so|quantization/|tools/|transformers/)"
    # Compression for scientific arrays, and for pictures that Pillow reads itself or that no camera or scanner writes.
    r"|imagecodecs/_(aec|apng|avif|bcn|bitshuffle|blosc|bmp|brotli|bz2|gif|h5|jpegx|lerc|lz[4fho]|meshopt|pcodec|pglz"
    r"|qoi|quantize|rcomp|rgbe|snappy|sperr|spng|sz|tiff|ultrahdr|zfp|zopfli)\w*\..*(so|pyd)$"
    r"|imagecodecs\.libs/lib(Lerc|SPERR|SZ3|aec|aom|avif|blosc|brotli|cpcodec|gif|gomp|jpegxr|jx|lz[4fho]|meshopt"
    r"|snappy|sz|tiff|uhdr|zfp|zopfli)"
)


def is_unused(file: PurePath) -> bool:
    """`file` is relative to the folder of packages."""
    path = file.as_posix()
    if not path.startswith("PySide6/"):
        return bool(_UNUSED.match(path))
    path = path.removeprefix("PySide6/").removeprefix("Qt/")
    if path.startswith("plugins/"):
        return not _QT_PLUGINS.match(path.removeprefix("plugins/"))
    if library := _QT_LIBRARY.match(path.removeprefix("lib/")):
        return library[1] not in _QT_LIBRARIES
    return bool(_QT_TOOLS.match(path))


def trim(packages: Path) -> None:
    for file in list(packages.rglob("*")):
        if file.is_file() and is_unused(file.relative_to(packages)):
            file.unlink()
    # An empty folder would still import, as a namespace package.
    for folder in list(packages.rglob("*/")):
        if folder.is_dir() and not any(map(Path.is_file, folder.rglob("*"))):
            shutil.rmtree(folder)
